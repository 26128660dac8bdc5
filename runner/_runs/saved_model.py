"""A saved model, loaded and ready to predict raw rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from runner._data.new_rows import NewRows, encode_frame
from runner._data.preprocessing import Preprocessor
from runner._data.schema import Schema
from runner._errors import ConfigError, StorageError, did_you_mean
from runner._models import external, logreg, trees
from runner._models.arrays import unpack
from runner._models.base import Output
from runner._runs.folder import reading
from runner._runs.model_files import read_content, read_description
from runner._runs.record import ProblemRecord, RunRecord
from runner._runs.wording import counted

Trust = Sequence[str] | Literal[True]


class SavedModel:
    """`trust` names the types, beyond skops' own list, that may be loaded; True is any."""

    def __init__(
        self,
        folder: Path,
        trust: Trust = (),
        threads: int = 1,
        announce_compiling: Callable[[], None] = lambda: None,
    ) -> None:
        described = read_description(folder)
        content = read_content(folder, described)
        with reading(folder):
            self.schema = Schema.from_json(described["schema"])
            self._preprocessor = Preprocessor.from_json(described["preprocessor"], self.schema)
            if described["content"] == "linear":
                self._predict = _linear(content, self.schema)
            elif described["content"] == "forest":
                trees.load_kernels(announce_compiling)
                self._predict = _forest(content, self.schema, threads)
            else:
                self._predict = _external(content, self.schema, trust)

    def output(self, rows: NewRows) -> Output:
        if not len(rows.features):
            width = len(self.schema.classes)
            return Output.of_shares(np.empty((0, width))) if width else Output(np.empty(0))
        return self._predict(self._preprocessor.transform(rows.features))

    def table(self, output: Output) -> pd.DataFrame:
        """`prediction` in the original labels, then `probability_<class>` for each class."""
        if output.probabilities is None:
            return pd.DataFrame({"prediction": output.values})
        shares = zip(self.schema.classes, output.probabilities.T, strict=True)
        return pd.DataFrame(
            {
                "prediction": self.schema.labels(output.values),
                **{f"probability_{label}": column for label, column in shares},
            }
        )

    def predict(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """The table, with the frame's index, and warnings about values that training never saw."""
        rows, surprises = encode_frame(frame, self.schema), Surprises()
        surprises.add(rows)
        return self.table(self.output(rows)).set_axis(frame.index), surprises.warnings()


class Surprises:
    """Adds up, over chunks of rows, the values that training never saw."""

    def __init__(self) -> None:
        self._unseen: dict[str, Counter[str]] = defaultdict(Counter)
        self._unseen_rows: Counter[str] = Counter()
        self._missing: Counter[str] = Counter()

    def add(self, rows: NewRows) -> None:
        for column, counts in rows.unseen.items():
            self._unseen_rows[column] += counts.total()
            self._unseen[column] = Counter(dict((self._unseen[column] + counts).most_common(3)))
        self._missing.update(rows.newly_missing)

    def warnings(self) -> list[str]:
        unseen = [
            f"'{column}' has unseen categories in {counted(count, 'row')} (such as "
            f"{', '.join(map(repr, self._unseen[column]))}); they count as missing."
            for column, count in (+self._unseen_rows).items()
        ]
        missing = [
            f"'{column}' is missing in {counted(count, 'row')} but never was in training; "
            "linear models fill in the usual value, and trees follow the larger branch."
            for column, count in (+self._missing).items()
        ]
        return unseen + missing


def saved_model_folder(run: RunRecord, which: str | int | None) -> Path:
    """`which` is a Problem's number or label. A Run with one Problem needs neither."""
    problem = _choose_problem(run, which)
    if problem.saved_model is None:
        raise StorageError(
            f"The Run {run.name} has no saved model for {problem.label}. "
            "Run the sweep again with save_model=recommended; cached Results are reused."
        )
    return run.model_folder(problem)


def _choose_problem(run: RunRecord, which: str | int | None) -> ProblemRecord:
    if which is None and len(run.problems) == 1:
        return run.problems[0]
    for problem in run.problems:
        if str(which) in (str(problem.number), problem.label):
            return problem
    listing = "; ".join(f"{problem.number} is {problem.label}" for problem in run.problems[:20])
    hint = did_you_mean(str(which), [problem.label for problem in run.problems])
    raise ConfigError(
        f"Choose one of this Run's Problems with --problem (in Python, problem=): {listing}.{hint}"
    )


def _linear(content: bytes, schema: Schema) -> Callable[[np.ndarray], Output]:
    arrays = unpack(content)
    return lambda features: logreg.predict(arrays, features, len(schema.classes))


def _forest(content: bytes, schema: Schema, threads: int) -> Callable[[np.ndarray], Output]:
    from algorithms._trees.fitted import Forest

    arrays = unpack(content)
    voting = "hard" if arrays.pop("hard_voting") else "soft"
    forest = Forest.from_arrays(arrays)
    return lambda rows: trees.output(forest.predict(rows, voting=voting, threads=threads), schema)


def _external(content: bytes, schema: Schema, trust: Trust) -> Callable[[np.ndarray], Output]:
    import skops.io

    needed = skops.io.get_untrusted_types(data=content)
    if trust is not True and not set(needed) <= set(trust):
        raise StorageError(
            "Loading this model runs code of types that skops does not vouch for. If you trust "
            f"them and the Run's author, add --trust {','.join(needed)} (in Python, pass these "
            "names as trust=[...])."
        )
    try:
        stored = skops.io.loads(content, trusted=needed)
    except ImportError as error:
        raise StorageError(f"This model cannot be loaded: {error}. Install it first.") from error
    estimator, present = stored["estimator"], stored["classes"]
    return lambda features: external.predict(estimator, present, features, len(schema.classes))
