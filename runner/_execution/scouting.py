"""A budget's first step: trying Candidates on one Split, to learn what the time allows.

A large table is climbed by *rungs*: the field starts on a small share of the training rows, and
the better ones go on to larger shares for as long as they could still be fitted and saved.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from runner._execution.budget import job_seconds
from runner._execution.pacing import Field, Pacing, Rounds
from runner._execution.problems import Problem
from runner._execution.results import Results
from runner._models.candidate import Candidate

_ROWS_A_SECOND, _LEAST_ROWS, _MOST_ROWS = 600, 4_000, 25_000  # of the first rung
_USUAL_COLUMNS, _USUAL_CLASSES = 30, 4  # with more of either, the first rung has fewer rows
_FIRST_RUNG_SHARE, _FOLLOWERS_SHARE = 0.25, 0.25  # of the free time
_FIRST_RUNG_SECONDS = 2
_FEW_CLASSES = 3
_MOST_BEHIND = 0.5  # of the leader's loss; more rows will not make up for more
_ENOUGH_TEST_ROWS, _AMPLE_TEST_ROWS = 2_000, 8_000  # over all Splits
_SPLITS_SHARE = 0.6  # of the free time, beyond those rows; the rest is for sampling


def scout(pacing: Pacing, field: Field, share: float) -> Rounds[Field]:
    """Those that were tried on all the training rows that they ask for, most useful first."""
    rung = _first_rung(pacing)
    if rung == 0:
        return _by_usefulness(pacing, (yield from pacing.fit(field, 1, share)))
    results = pacing.results
    origins = {results.enter(on_rung(results.candidates[p], rung)): p for p in field}
    wanted = max(_FIRST_RUNG_SHARE, _FIRST_RUNG_SECONDS / max(pacing.free_seconds(), 0.1))
    climbing = yield from pacing.fit(list(origins), 1, min(wanted, 2 * _FIRST_RUNG_SHARE))
    untried = [origin for position, origin in origins.items() if not results.of(position)]
    while climbing and rung:
        climbing = _by_usefulness(pacing, climbing)
        losses = pacing.mean_losses(climbing, 1)
        near = compress(climbing, losses <= losses[0] + _MOST_BEHIND * abs(losses[0]))
        able = [position for position in near if _can_grow(pacing, position, 1)]
        if not able:
            return []
        most = max(steps for steps in range(1, rung + 1) if _can_grow(pacing, able[0], steps))
        steps = most if most < 4 else 2  # a rung costs time, so the last few are taken at once
        rung -= steps
        climbing = []
        for position in able[: (len(able) + 1) // 2] if rung else able:
            if _can_grow(pacing, position, steps):
                higher = results.enter(on_rung(results.candidates[origins[position]], rung))
                origins[higher] = origins[position]
                is_last = steps == most or not climbing
                climbing += yield from pacing.fit([higher], 1, 1 if is_last else _FOLLOWERS_SHARE)
    if climbing:  # all the rows are within reach after all
        climbing += yield from pacing.fit(untried, 1, share)
    return _by_usefulness(pacing, climbing)


def cheap_first(results: Results, portfolio: Field) -> Field:
    """With many classes, a model that fits each of them waits in proportion for its turn."""
    delay = max(len(results.problem.dataset.schema.classes) / _FEW_CLASSES, 1)
    turns = {
        position: turn * (delay if results.candidates[position].model.fits_each_class else 1)
        for turn, position in enumerate(portfolio, 1)
    }
    return sorted(portfolio, key=turns.__getitem__)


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


def _first_rung(pacing: Pacing) -> int:
    assert pacing.budget
    problem = pacing.results.problem
    width = max(problem.dataset.features.shape[1] / _USUAL_COLUMNS, 1)
    width *= max(len(problem.dataset.schema.classes) / _USUAL_CLASSES, 1)
    rows = min(_ROWS_A_SECOND * pacing.budget.seconds, _MOST_ROWS) / width
    # Fewer rows save little, since fits then validate on more folds and run for more epochs.
    least = _LEAST_ROWS / max(width / 3, 1)
    return max(int(np.log2(len(problem.splits[0].train) / max(rows, least, 500))), 0)


def _by_usefulness(pacing: Pacing, field: Field) -> Field:
    """The best, then the others that would be saved, then the rest by their losses."""
    ranked, kept = pacing.ranked(field, 1), pacing.kept()
    return [*ranked[:1], *sorted(ranked[1:], key=lambda position: position not in kept)]


def _can_grow(pacing: Pacing, position: int, steps: int) -> bool:
    """Whether there is time to fit and save it on rows doubled `steps` times."""
    now, then = (job_seconds(pacing.results, position, growth) for growth in (1, 2**steps))
    refit = pacing.refit_seconds([position])
    released = refit if position in pacing.kept() else 0
    return then + refit * then / now <= pacing.free_seconds() + released
