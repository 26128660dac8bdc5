"""The time that a Search has for one Problem, and how long its work is likely to take."""

import time
from collections.abc import Iterable

from runner._execution.results import Results

_GROWTH_POWER = 1.15  # more rows also mean more rounds before a fit stops early
_RECENT = 8
_MOST_AROUND = 2.5  # seconds for starting Python and the report, where a budget can spare them


class Budget:
    """A clock. `lanes` is how many Jobs run at once, and `spent` the seconds already gone."""

    def __init__(self, seconds: float, lanes: int, spent: float = 0.0) -> None:
        self.seconds, self.lanes = seconds, lanes
        self.excused = 0.0  # spent compiling, which is not counted
        self._start = time.monotonic() - spent - min(_MOST_AROUND, max(seconds - 5, 0) / 5)

    @property
    def left(self) -> float:
        return self.seconds + self.excused - (time.monotonic() - self._start)

    def for_splits(self, results: Results, positions: Iterable[int], count: int) -> float:
        """Seconds to take these Candidates to `count` Splits."""
        jobs = [
            seconds
            for position in positions
            for seconds in [_likely_seconds(results, position)]
            * (count - len(results.of(position)))
        ]
        return max(sum(jobs) / self.lanes, max(jobs, default=0))


def _likely_seconds(results: Results, position: int) -> float:
    """An untried Candidate is taken to be like the tried ones of its model, or else to be free."""
    if results.of(position):
        return job_seconds(results, position)
    own = results.candidates[position]
    alike = [
        other
        for other, candidate in enumerate(results.candidates)
        if candidate.preparation == own.preparation
        and candidate.model == own.model
        and results.of(other)
    ]
    seconds = [job_seconds(results, other) for other in alike[-_RECENT:]]
    return sum(seconds) / max(len(seconds), 1)


def job_seconds(results: Results, position: int, growth: float = 1) -> float:
    """For one Split, with `growth` times the training rows that the Candidate had."""
    fit, whole = (_mean(results, position, name) for name in ("fit_time", "job_time"))
    return fit * growth**_GROWTH_POWER + (whole - fit) * growth**0.5


def refit_seconds(results: Results, position: int, weight: float = 1) -> float:
    """For the fit on all rows, to be saved, and for one to be explained unless that was kept."""
    candidate, first = results.candidates[position], results.of(position).get(0)
    if first is None or first.failure:
        return 0.0
    growth = len(results.problem.dataset.target) / len(results.problem.splits[0].train)
    effort = candidate.model.final_effort(candidate.settings, first.learned, weight)
    fits = effort * growth**_GROWTH_POWER + (first.fitted is None)
    return fits * _mean(results, position, "fit_time")


def _mean(results: Results, position: int, name: str) -> float:
    found = [r.scores[name] for r in results.of(position).values() if name in r.scores]
    return sum(found) / max(len(found), 1)
