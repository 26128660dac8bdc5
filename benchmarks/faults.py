"""Faults that ruin a study, planted in rows of real tables, and whether the checks find them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import runner
from benchmarks.harness import Options, print_table
from benchmarks.public import TARGET, PublicTable, public_tables
from benchmarks.sweeps import sweep

ROWS = 480
Rng = np.random.Generator


@dataclass(frozen=True)
class Fault:
    """`plant` gives None where the fault cannot occur. What is done must name `column`, if any."""

    name: str
    code: str
    plant: Callable[[PublicTable, Rng], pd.DataFrame | None]
    column: str = ""
    overrides: tuple[str, ...] = ()


def _sample(table: PublicTable, rng: Rng, rows: int = ROWS) -> pd.DataFrame:
    return table.frame.iloc[rng.permutation(len(table.frame))[:rows]].reset_index(drop=True)


def _visits(table: PublicTable, rng: Rng) -> pd.DataFrame:
    """Each of 60 rows is measured 8 times with some noise, and has a target drawn by lot."""
    subjects = _sample(table, rng, ROWS // 8)
    subjects[TARGET] = rng.permutation(subjects[TARGET])
    frame = subjects.assign(patient=1000 + subjects.index).loc[subjects.index.repeat(8)]
    for column in table.X.select_dtypes("number"):
        frame[column] += 0.2 * subjects[column].std() * rng.normal(size=len(frame))
    frame["pulse"] = rng.normal(size=len(frame))
    return frame.iloc[rng.permutation(len(frame))]


def _anonymous_visits(table: PublicTable, rng: Rng) -> pd.DataFrame:
    return _visits(table, rng).drop(columns="patient")


def _dated(table: PublicTable, rng: Rng) -> pd.DataFrame:
    """The targets follow a slow hidden series, which the columns know nothing of."""
    frame = _sample(table, rng)
    series = lfilter([1], [1, -0.95], rng.normal(size=len(frame)))
    frame[TARGET] = np.sort(frame[TARGET])[series.argsort().argsort()]
    frame["when"] = pd.date_range("2020-01-01", periods=len(frame))
    return frame.iloc[rng.permutation(len(frame))]


def _leaky(table: PublicTable, rng: Rng) -> pd.DataFrame:
    """A copy of the target, which in 3% of the rows holds some other value of it."""
    frame = _sample(table, rng)
    copy = frame[TARGET].to_numpy().copy()
    for row in rng.permutation(len(frame))[: round(0.03 * len(frame))]:
        copy[row] = rng.choice(table.y[table.y != copy[row]])
    return frame.assign(outcome=copy)


def _copied(table: PublicTable, rng: Rng) -> pd.DataFrame:
    """Every row twice. A tenth of the targets are drawn anew, so that a copy tells something."""
    frame = _sample(table, rng, ROWS // 2)
    redrawn = rng.random(len(frame)) < 0.1
    frame.loc[redrawn, TARGET] = rng.choice(table.y, redrawn.sum())
    return pd.concat([frame, frame])


def _six_positives(table: PublicTable, rng: Rng) -> pd.DataFrame | None:
    if table.is_regression:
        return None
    frame = _sample(table, rng, 300)
    return frame.assign(**{TARGET: (frame.index < 6).astype(int)})


FAULTS = [
    Fault("60 patients of 8 rows", "groups", _visits, "patient"),
    Fault(
        "the same, with the id dropped", "groups", _visits, "patient", ("dataset.drop=[patient]",)
    ),
    Fault("the same, with no id", "groups", _anonymous_visits),
    Fault("a target that lingers in time", "time", _dated, "when"),
    Fault("a column right in 97% of rows", "leak", _leaky, "outcome"),
    Fault("every row twice", "groups", _copied),
    Fault("6 positives in 300", "few_positives", _six_positives),
]
ALARMS = ("groups", "time", "leak", "no_positives", "gap")
IN_TIME_ORDER = ("airquality", "bikeshare")  # so that `time` is no false alarm


def checks_on(frame: pd.DataFrame, table: PublicTable, words: Sequence[str]) -> dict[str, str]:
    """By code, what a run does about the table: a stop, a split of its own, or a check."""
    try:
        record = sweep(
            frame, table.is_regression, ["split.repeats=3", "metric=null", *words], 1
        ).judged()
    except runner.DataError as error:
        return {"leak": str(error)}
    found = {check["code"]: check["message"] for check in record.checks}
    if code := {"group": "groups", "time": "time"}.get(record.split["scheme"]):
        found[code] = str(record.split["column"])
    return found


def main(options: Options) -> None:
    caught: dict[str, list[bool]] = {fault.name: [] for fault in FAULTS}
    clean, alarms = 0, []
    for table in public_tables(options.data):
        for fault in FAULTS if len(table.y) >= ROWS else ():
            if (frame := fault.plant(table, np.random.default_rng(0))) is not None:
                said = checks_on(frame, table, fault.overrides).get(fault.code)
                caught[fault.name].append(said is not None and fault.column in said)
        if table.name not in IN_TIME_ORDER:
            kept = table.frame.sample(min(len(table.y), 6000), random_state=0).sort_index()
            fired = [code for code in checks_on(kept, table, ()) if code in ALARMS]
            clean, alarms = clean + 1, alarms + [f"{table.name}: {', '.join(fired)}"] * bool(fired)
    rows = [[name, f"{sum(found)} of {len(found)}"] for name, found in caught.items()]
    print_table("Planted faults that are caught", ["fault", "tables"], rows)
    print(f"\nAlarms on {len(alarms)} of {clean} tables as they are. {'; '.join(alarms)}")
