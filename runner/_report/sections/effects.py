"""The recommended Candidate's own coefficients or importances, and the columns that it dropped."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from runner._report.abridging import fitted, sentences
from runner._report.elements import Block, Paragraph, Row, Span, Table
from runner._store.record import CandidateRecord, ProblemRecord
from runner._store.tables import Tables
from runner._wording import abridge, counted, figure, interval

_MOST_EFFECTS = 15
_MOST_DROPPED = 30
_ROOM = {"column": 70, "class": 24}


def effects(problem: ProblemRecord, tables: Tables) -> Iterator[Block]:
    stored = tables.effects()
    if stored is None or stored["mean"].isna().all():
        return
    candidate, stored = problem.candidate(problem.recommended), stored.dropna(subset="mean")
    drops = candidate.model_class.drops_columns(candidate.settings)
    kept = stored[stored["splits_at_zero"] < stored["splits"]] if drops else stored
    if len(kept):
        yield _table(problem, candidate, kept)
    if drops:
        yield Paragraph(_dropped(stored.drop_duplicates("column")))


def _table(problem: ProblemRecord, candidate: CandidateRecord, effects: pd.DataFrame) -> Table:
    largest = effects.iloc[np.argsort(-effects["mean"].abs().to_numpy(), kind="stable")]
    shown, model = largest.head(_MOST_EFFECTS), candidate.model_class
    names = ["column", "class"] if (shown["class"] != "").any() else ["column"]
    is_scaled = model.effects_are_slopes and bool(candidate.settings.get("standardize"))
    means = {"mean": "mean"}
    if is_scaled and "per_unit" in shown:  # a Run of release 1.0.0 has none
        means = {"per_unit": "per unit", "mean": "per deviation"}
    start, end = min(0, shown["low"].min()), max(0, shown["high"].max())
    rows = []
    for effect in shown.to_dict("records"):
        ends = (effect["low"], effect["mean"], effect["high"], 0)
        span = Span(*((value - start) / ((end - start) or 1) for value in ends))
        cells = [
            *(fitted(effect[name], _ROOM[name]) for name in names),
            *(figure(effect[name]) for name in means),
            interval(effect["low"], effect["high"]),
        ]
        rows.append(Row(cells, "negative" if effect["mean"] < 0 else "", span))
    if len(means) > 1:
        rise = (
            "It rises by 1 in its own unit, or by its standard deviation, which makes columns "
            "comparable; a category goes from no to yes in both. Ranges and bars are per deviation."
        )
    else:
        rise = f"A number rises by {'its standard deviation' if is_scaled else '1 in its unit'}."
    caption = sentences(
        model.effects_meaning(candidate.settings, problem.positive, bool(problem.classes)),
        model.effects_are_slopes and rise,
        "Columns that are correlated share their effect, and none of it shows a cause.",
        len(shown) < len(effects) and f"Abridged to the largest {len(shown)} of {len(effects):,}.",
    )
    header = [*names, *means.values(), "range over splits"]
    numeric = range(len(names), len(names) + len(means))
    return Table(header, rows, numeric, model.effects_title, caption, "effects compact")


def _dropped(columns: pd.DataFrame) -> str:
    """A column is dropped on a Split if its coefficient is 0 for every class."""
    share = columns["splits_at_zero"] / columns["splits"]
    by_share = columns.loc[share[share > 0].sort_values(ascending=False, kind="stable").index]
    always, sometimes = [], []
    for column, zeros, splits in by_share[["column", "splits_at_zero", "splits"]].to_numpy():
        name = fitted(column, _ROOM["column"])
        if zeros == splits:
            always.append(name)
        else:
            sometimes.append(f"{name} ({zeros} of {splits})")
    where = " in every split" if columns["splits"].max() > 1 else ""
    listed = f": {abridge(always, _MOST_DROPPED)}" if always else ""
    return sentences(
        f"The lasso dropped {len(always) or 'none'} of {counted(len(columns), 'column')}"
        f"{where}{listed}.",
        bool(sometimes) and f"In some splits it dropped {abridge(sometimes, _MOST_DROPPED)}.",
        bool(always or sometimes)
        and "A dropped column may still matter, if one that was kept says the same.",
    )
