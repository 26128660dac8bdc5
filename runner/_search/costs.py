"""The cost model: how long further work will take, from the seconds that fits have taken."""

from collections.abc import Iterable, Mapping

from runner._execution.refit import explained_splits
from runner._execution.results import Results
from runner._search.constants import (
    CLOSING_SECONDS,
    CLOSING_SECONDS_EACH,
    GROWTH_POWER,
    RECENT_FITS,
)


def job_seconds(results: Results, position: int, growth: float = 1) -> float:
    """The seconds of one Split, with `growth` times the training rows that the Candidate had."""
    fit, whole = (_mean(results, position, name) for name in ("fit_time", "job_time"))
    return fit * growth**GROWTH_POWER + (whole - fit) * growth**0.5


def round_seconds(results: Results, positions: Iterable[int], count: int, workers: int) -> float:
    """The seconds to take these Candidates to `count` Splits."""
    jobs = [
        likely_seconds(results, p) for p in positions for _ in range(count - len(results.of(p)))
    ]
    return max(sum(jobs) / workers, max(jobs, default=0))


def refit_seconds(results: Results, weights: Mapping[int, float], workers: int) -> float:
    """The seconds to fit Candidates of these weights on all rows, and again to explain them."""
    fits = [_refit_seconds(results, position, weight) for position, weight in weights.items()]
    return max(sum(fits) / workers, max(fits, default=0))


def closing_seconds(results: Results) -> float:
    """The seconds of the verdict, the ensemble and the Run's tables."""
    problem = results.problem
    outputs = max(len(problem.dataset.schema.classes), 2) * len(problem.splits[0].test)
    fits = sum(len(results.of(position)) for position in range(len(results.candidates)))
    return CLOSING_SECONDS + CLOSING_SECONDS_EACH * fits * outputs


def likely_seconds(results: Results, position: int) -> float:
    """The seconds of its next Job. An untried Candidate is like its model's others, or free."""
    if results.of(position):
        return job_seconds(results, position)
    untried = results.candidates[position]
    alike = [
        other
        for other, candidate in enumerate(results.candidates)
        if (candidate.preparation, candidate.model) == (untried.preparation, untried.model)
        and results.of(other)
    ]
    seconds = [job_seconds(results, other) for other in alike[-RECENT_FITS:]]
    return sum(seconds) / max(len(seconds), 1)


def _refit_seconds(results: Results, position: int, weight: float) -> float:
    candidate, first = results.candidates[position], results.of(position).get(0)
    if first is None or first.failure:
        return 0.0
    growth = len(results.problem.dataset.target) / len(results.problem.splits[0].train)
    effort = candidate.model.final_effort(candidate.settings, first.learned, weight)
    splits = results.problem.splits
    explaining = explained_splits(len(splits), len(splits[0].test)) - (first.fitted is not None)
    return (effort * growth**GROWTH_POWER + explaining) * _mean(results, position, "fit_time")


def _mean(results: Results, position: int, name: str) -> float:
    found = [r.scores[name] for r in results.of(position).values() if name in r.scores]
    return sum(found) / max(len(found), 1)
