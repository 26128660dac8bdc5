"""What each Candidate of a Problem did on each Split."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from runner._data.splits import Split
from runner._evaluation.metrics import metrics_of
from runner._execution.deciding import decided
from runner._execution.job import Result
from runner._execution.problem import Problem
from runner._models.base import Model
from runner._models.candidate import Candidate
from runner._notices import Notice
from runner._predictions import Predictions


class Results:
    """A table by Candidate and Split, with a hole wherever a Search asked for no fit.

    A Candidate's *position* is its place in `candidates`, the order in which they were proposed.
    `work` has, by identity, the seconds of all Jobs up to each one's latest. `members` has an
    ensemble's weights. `remarks` are for the user.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.candidates: list[Candidate] = []
        self._rows: list[dict[int, Result]] = []
        self._positions: dict[str, int] = {}
        self._decided: dict[int, dict[int, Result]] = {}
        self._seconds, self.kept_fits = 0.0, 0
        self.work: dict[str, float] = {}
        self.members: dict[int, dict[int, float]] = {}
        self.remarks: list[Notice] = []
        self.versions: dict[Model, dict[str, str]] = {}  # of the code; slow to find in each round

    @property
    def identities(self) -> Collection[str]:
        return self._positions.keys()

    def enter(self, candidate: Candidate) -> int:
        """The Candidate's position. A new one starts with holes only."""
        if candidate.identity not in self._positions:
            self._positions[candidate.identity] = len(self.candidates)
            self.candidates.append(candidate)
            self._rows.append({})
        return self._positions[candidate.identity]

    def put(self, position: int, split: int, result: Result) -> None:
        self._rows[position][split] = result
        self._decided.pop(position, None)
        self.kept_fits += result.fitted is not None
        self._seconds += result.scores.get("job_time", 0)
        self.work[self.candidates[position].identity] = self._seconds

    def use_splits(self, splits: Sequence[Split]) -> None:
        """Go on with more or fewer of the first Splits. Results on any others are forgotten."""
        self.problem = replace(self.problem, splits=splits)
        for position, row in enumerate(self._rows):
            if any(split >= len(splits) for split in row):
                self._rows[position] = {split: r for split, r in row.items() if split < len(splits)}
                self._decided.pop(position, None)

    def forget(self, positions: Collection[int]) -> None:
        """Forget these Candidates. The others' positions move up."""
        kept = [position for position in range(len(self._rows)) if position not in positions]
        self.candidates = [self.candidates[position] for position in kept]
        self._rows = [self._rows[position] for position in kept]
        self._positions = {own.identity: position for position, own in enumerate(self.candidates)}
        self._decided = {
            new: self._decided[old] for new, old in enumerate(kept) if old in self._decided
        }

    def release_fits(self) -> None:
        """Free the memory of the fits that Jobs kept."""
        for row in (*self._rows, *self._decided.values()):
            row.update({split: replace(r, fitted=None) for split, r in row.items() if r.fitted})

    def has(self, position: int, split: int) -> bool:
        return split in self._rows[position]

    def of(self, position: int) -> dict[int, Result]:
        """A Candidate's Results by Split, in the Splits' order, after its decision rule."""
        if position not in self._decided:
            rule = self.candidates[position].decision
            self._decided[position] = decided(self.problem, rule, self._fits(position))
        return self._decided[position]

    def undecided(self, position: int) -> dict[int, Predictions]:
        """The test predictions of a Candidate's model by Split, before its decision rule."""
        return {split: r.predictions for split, r in self._fits(position).items() if r.predictions}

    def _fits(self, position: int) -> dict[int, Result]:
        return dict(sorted(self._rows[position].items()))

    def is_complete(self, position: int) -> bool:
        return len(self._rows[position]) == len(self.problem.splits)

    def complete(self) -> list[int]:
        """The Candidates that ran on every Split without failing."""
        everyone = range(len(self.candidates))
        return [p for p in everyone if self.is_complete(p) and not self.failure(p)]

    def failure(self, position: int) -> str | None:
        """Why the Candidate failed, if it did on any Split."""
        return next((r.failure for r in self.of(position).values() if r.failure), None)

    def predictions(self, position: int) -> dict[int, Predictions]:
        """A Candidate's test predictions by Split."""
        return {split: r.predictions for split, r in self.of(position).items() if r.predictions}

    def training_share(self, position: int) -> float:
        """The error of a Candidate's models on their training rows, over that on test rows.

        It stands in for the training score, which an ensemble or a decision rule leaves unknown.
        """
        if members := self.members.get(position):
            return sum(weight * self.training_share(own) for own, weight in members.items())
        name = "brier" if self.problem.dataset.schema.classes else "rmse"
        trained, tested = (
            sum(result.scores.get(key, math.nan) for result in self._rows[position].values())
            for key in (f"train_{name}", name)
        )
        return trained / tested if tested else math.nan

    def scores(self, name: str) -> np.ndarray:
        """One score as (candidates, splits). It is NaN in a hole, and where a fit failed."""
        table = np.full((len(self.candidates), len(self.problem.splits)), np.nan)
        for position, line in enumerate(table):
            row = self.of(position)
            line[list(row)] = [result.scores.get(name, math.nan) for result in row.values()]
        return table

    def frame(self) -> pd.DataFrame:
        """A row for each Result, as scores.parquet has them. A failure's scores are missing."""
        metric = self.problem.metric
        sources = {other.name: other.name for other in metrics_of(metric.task)}
        sources |= {name: name for name in self.problem.user_metrics.metrics}
        sources |= {"train_score": f"train_{metric.name}", "oob_score": f"oob_{metric.name}"}
        sources["fit_time"] = "fit_time"
        cells = [(p, *item) for p in range(len(self.candidates)) for item in self.of(p).items()]
        numbers = [[r.scores.get(key, math.nan) for key in sources.values()] for *_, r in cells]
        table = pd.DataFrame(numbers, columns=list(sources))
        table.insert(0, "candidate", [position for position, *_ in cells])
        table.insert(1, "split", [split for _, split, _ in cells])
        return table.assign(converged=[result.converged for *_, result in cells])
