"""What each Candidate of a Problem did on each Split."""

import math

import numpy as np
import pandas as pd

from runner._analysis.metrics import metrics_of
from runner._execution.deciding import decided
from runner._execution.job import Result
from runner._execution.problems import Problem
from runner._models.candidate import Candidate
from runner._predictions import Predictions


class Results:
    """A table by Candidate and Split, with a hole wherever a Search asked for no fit.

    A Candidate's *position* is its place in `candidates`, the order in which they were proposed.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.candidates: list[Candidate] = []
        self._rows: list[dict[int, Result]] = []
        self._positions: dict[str, int] = {}
        self._decided: dict[int, dict[int, Result]] = {}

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

    def failure(self, position: int) -> str | None:
        """Why the Candidate failed, if it did on any Split."""
        return next((r.failure for r in self.of(position).values() if r.failure), None)

    def predictions(self, position: int) -> dict[int, Predictions]:
        """A Candidate's test predictions by Split."""
        return {split: r.predictions for split, r in self.of(position).items() if r.predictions}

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
        sources |= {name: name for name in self.problem.stakes.metrics}
        sources |= {"train_score": f"train_{metric.name}", "oob_score": f"oob_{metric.name}"}
        sources["fit_time"] = "fit_time"
        cells = [(p, *item) for p in range(len(self.candidates)) for item in self.of(p).items()]
        numbers = [[r.scores.get(key, math.nan) for key in sources.values()] for *_, r in cells]
        table = pd.DataFrame(numbers, columns=list(sources))
        table.insert(0, "candidate", [position for position, *_ in cells])
        table.insert(1, "split", [split for _, split, _ in cells])
        return table.assign(converged=[result.converged for *_, result in cells])
