"""Permutation importance: how much worse the metric gets when a column's values are shuffled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from runner._evaluation.contrasts import shortfalls_by_rows
from runner._evaluation.design import TestDesign
from runner._explain.effort import Effort
from runner._explain.explanation import FALSE_DRIVER_RATE, Importance
from runner._explain.probing import Probe

_MOST_SHUFFLES = 3
_TIME_BLOCKS = 10  # with fewer, Student's tail is so heavy that a strong column may be no driver


@dataclass(frozen=True)
class Shuffler:
    """Measures importances. `probes` has a trained model for each of `design.tests`.

    The test rows are in random order, so that the first few are a sample. `columns` is how many
    the table has, each of which is one more chance of a false driver.
    """

    design: TestDesign
    probes: Sequence[Probe]
    columns: int

    def sample(self, rows: int) -> list[np.ndarray]:
        """Up to so many test rows in all, by Split."""
        return [test[: rows // len(self.probes)] for test in self.design.tests]

    def distinct_rows(self, rows: int) -> int:
        """How many different rows `sample` gives."""
        return len(np.unique(np.concatenate(self.sample(rows))))

    def measure(self, sets: Sequence[list[str]], rows: int) -> list[Importance]:
        """The importance of each set of columns, which move together, from so many predictions.

        Where there are fewer test rows than that, they are shuffled several times.
        """
        tests = self.sample(rows)
        shuffles = min(rows // sum(map(len, tests)), _MOST_SHUFFLES)
        design = replace(self.design, tests=tests * shuffles, blocks=_TIME_BLOCKS * shuffles)
        rng = np.random.default_rng(design.seed)
        stacks = [
            probe.predict(test, [(columns, rng.permutation(test)) for columns in [[], *sets]])
            for probe, test in zip(list(self.probes) * shuffles, design.tests, strict=True)
        ]
        lost = shortfalls_by_rows(design, stacks)
        # A chance pattern in two Splits' test rows counts twice if each trained the other's model.
        cautious = lost._replace(standard_error=lost.standard_error * self._overlap_factor(tests))
        is_driver = (lost.mean > 0) & (cautious.p_values / 2 < FALSE_DRIVER_RATE / self.columns)
        low, high = lost.interval
        fields = (lost.mean.tolist(), low.tolist(), high.tolist(), is_driver.tolist())
        return list(map(Importance, sets, *fields))

    def _overlap_factor(self, tests: Sequence[np.ndarray]) -> float:
        """By how much the standard error of a useless column grows, at most."""
        if self.design.scheme.unit == "time":  # no window trains an earlier one's model
            return 1.0
        other_test_rows = sum(map(len, tests[1:]))
        training_rows = len(self.design.tests[0]) / self.design.test_train_ratio
        return math.sqrt(1 + min(other_test_rows / training_rows, 1))


def permutation_importances(
    shuffler: Shuffler, sets: Sequence[list[str]], effort: Effort
) -> list[Importance]:
    """The importance of each set. If they are screened, those that may be largest get more rows."""
    if not effort.screens:
        return shuffler.measure(sets, effort.rows)
    importances = shuffler.measure(sets, effort.screening_rows)
    upper_ends = np.nan_to_num([importance.high for importance in importances], nan=np.inf)
    chosen = np.argsort(-upper_ends, kind="stable")[: effort.finalists]
    remeasured = shuffler.measure([sets[index] for index in chosen], effort.rows)
    for index, importance in zip(chosen, remeasured, strict=True):
        importances[index] = importance
    return importances
