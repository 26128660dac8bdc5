"""A budget's first step: trying Candidates on one Split, to learn what the time allows.

A large table is climbed by *rungs*: the field starts on a small share of the training rows, and
the better ones go on to larger shares for as long as they could still be fitted and saved.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from runner._execution.problem import Problem
from runner._execution.results import Results
from runner._models.candidate import Candidate
from runner._search.budget import job_seconds
from runner._search.pacing import Field, Pacing, Rounds

_ROWS_A_SECOND, _LEAST_ROWS, _MOST_ROWS = 600, 4_000, 25_000  # of the first rung
_USUAL_COLUMNS, _USUAL_CLASSES = 30, 4  # with more of either, the first rung has fewer rows
_FIRST_RUNG_SHARE, _FOLLOWERS_SHARE = 0.25, 0.25  # of the free time
_FIRST_RUNG_SECONDS = 2
_MOST_BEHIND = 0.5  # of the leader's loss; more rows will not make up for more
_ENOUGH_TEST_ROWS, _AMPLE_TEST_ROWS = 2_000, 8_000  # over all Splits
_SPLITS_SHARE = 0.6  # of the free time, beyond those rows; the rest is for sampling


def scout(pacing: Pacing, field: Field, share: float, reorders: bool) -> Rounds[Field]:
    """Those that were tried on all the training rows that they ask for, most useful first.

    If it `reorders` the field, a model that proves slow or poor waits longer for its turns.
    """
    results = pacing.results
    origins = {results.enter(_on_first_rung(pacing, results.candidates[p])): p for p in field}
    try_out = partial(_take_turns, pacing) if reorders else partial(pacing.fit, count=1)
    is_large = all(_rung(results, position) for position in origins)
    wanted = max(_FIRST_RUNG_SHARE, _FIRST_RUNG_SECONDS / max(pacing.free_seconds(), 0.1))
    first_share = min(wanted, 2 * _FIRST_RUNG_SHARE) if is_large else share
    tried = yield from try_out(list(origins), share=first_share)
    untried = [origins[p] for p in origins if not results.of(p) and p not in pacing.overran]
    top = yield from _climb(pacing, tried, origins)
    if top and is_large:  # all the rows are within reach after all
        top += yield from try_out(untried, share=share)
    return _by_usefulness(pacing, top)


def _take_turns(pacing: Pacing, field: Field, share: float) -> Rounds[Field]:
    candidates, waiting = pacing.results.candidates, {p: turn for turn, p in enumerate(field, 1)}
    assert pacing.budget
    untouched = (1 - share) * max(pacing.free_seconds(), 0)
    while waiting:
        delays = pacing.delays()
        due = sorted(waiting, key=lambda p: waiting[p] * delays[candidates[p].model])
        for position in (turn := due[: pacing.budget.lanes]):
            del waiting[position]
        yield from pacing.fit(turn, 1, 1 - untouched / max(pacing.free_seconds(), 0.01))
    return pacing.reached(field, 1)


def _climb(pacing: Pacing, standing: Field, origins: dict[int, int]) -> Rounds[Field]:
    """Those that are on all their rows, once the better ones have had more while there is time."""
    results, top = pacing.results, Field()
    while True:
        top += [position for position in standing if not _rung(results, position)]
        lower = _by_usefulness(pacing, [p for p in standing if _rung(results, p)])
        losses = pacing.mean_losses([*lower, *top], 1)
        least = losses.min(initial=math.inf)
        near = compress(lower, losses <= least + _MOST_BEHIND * abs(least))
        if not (able := [position for position in near if _can_grow(pacing, position, 1)]):
            return top
        rung = _rung(results, able[0])
        most = max((n for n in range(2, rung + 1) if _can_grow(pacing, able[0], n)), default=1)
        steps = most if most < 4 else 2  # a rung costs time, so the last few are taken at once
        standing = []
        for position in able[: (len(able) + 1) // 2] if steps < rung else able:
            own = _rung(results, position)
            if _can_grow(pacing, position, min(steps, own)):
                origin = origins[position]
                higher = results.enter(on_rung(results.candidates[origin], max(own - steps, 0)))
                origins[higher] = origin
                is_last = steps == most or not standing
                standing += yield from pacing.fit([higher], 1, 1 if is_last else _FOLLOWERS_SHARE)


def _rung(results: Results, position: int) -> int:
    return results.candidates[position].origin.get("rung", 0)


def on_rung(candidate: Candidate, rung: int) -> Candidate:
    """The Candidate with its share of the training rows halved `rung` times."""
    if rung == 0:
        return candidate
    share = float(f"{candidate.preparation.train_share / 2**rung:.2g}")
    preparation = replace(candidate.preparation, train_share=share)
    return replace(candidate, preparation=preparation, origin={**candidate.origin, "rung": rung})


def affordable_splits(pacing: Pacing, field: Sequence[int], problem: Problem, is_open: bool) -> int:
    """How many of the planned Splits to use: those that the leader has time for.

    If their number `is_open`, there must be time for all that would be saved, and for sampling.
    """
    assert pacing.budget
    needed = [position for position in pacing.kept() if position in field] if is_open else field[:1]
    if not needed:
        return 1
    free = pacing.free_seconds()
    test_rows = len(pacing.results.problem.splits[0].test)

    def is_affordable(count: int) -> bool:
        is_extra = is_open and (count - 1) * test_rows >= _ENOUGH_TEST_ROWS
        assert pacing.budget
        seconds = pacing.budget.for_splits(pacing.results, needed, count)
        return seconds <= free * (_SPLITS_SHARE if is_extra else 0.9)

    folds = (problem.options.split.folds or 1) if is_open else 1
    counts = (n for n in range(len(problem.splits), 1, -1) if n < folds or n % folds == 0)
    return next(filter(is_affordable, counts), 1)


def useful_splits(problem: Problem) -> int:
    """How many of the Splits are worth their time: many rows need few, and no repeats."""
    count = math.ceil(_AMPLE_TEST_ROWS / len(problem.splits[0].test))
    folds = problem.options.split.folds or 1
    return count if count < folds else max(count // folds, 1) * folds


def _on_first_rung(pacing: Pacing, candidate: Candidate) -> Candidate:
    assert pacing.budget
    problem = pacing.results.problem
    width = max(problem.dataset.features.shape[1] / _USUAL_COLUMNS, 1)
    if candidate.model.fits_each_class:
        width *= max(len(problem.dataset.schema.classes) / _USUAL_CLASSES, 1)
    rows = min(_ROWS_A_SECOND * pacing.budget.seconds, _MOST_ROWS) / width
    # Fewer rows save little, since fits then validate on more folds and run for more epochs.
    least = _LEAST_ROWS / max(width / 3, 1)
    halvings = np.log2(len(problem.splits[0].train) / max(rows, least, 500))
    return on_rung(candidate, max(int(halvings), 0))


def _by_usefulness(pacing: Pacing, field: Field) -> Field:
    """The best, then the others that would be saved, then the rest by their losses."""
    ranked, kept = pacing.ranked(field, 1), pacing.kept()
    return [*ranked[:1], *sorted(ranked[1:], key=lambda position: position not in kept)]


def _can_grow(pacing: Pacing, position: int, steps: int) -> bool:
    """Whether there is time to fit and save it on rows doubled `steps` times."""
    now, then = (job_seconds(pacing.results, position, growth) for growth in (1, 2**steps))
    refit = pacing.refit_seconds({position: 1})
    released = pacing.refit_seconds({p: w for p, w in pacing.kept().items() if p == position})
    return then + refit * then / now <= pacing.free_seconds() + released
