"""Successive halving: trying Candidates on the first Split, and on few rows if there are many.

On *rung* n a Candidate has its training rows halved n times. All start on a high rung, and the
better ones step down toward all the rows for as long as they could still be fitted and saved.
"""

import math
from collections import defaultdict
from functools import partial
from itertools import compress

import numpy as np

from runner._digest import digest
from runner._execution.results import Results
from runner._models.candidate import Candidate
from runner._search.constants import (
    FIRST_RUNG_SECONDS,
    FIRST_RUNG_SHARE,
    FOLLOWERS_SHARE,
    LEAST_ROWS,
    MOST_BEHIND,
    MOST_ROWS,
    ROWS_A_SECOND,
    USUAL_CLASSES,
    USUAL_COLUMNS,
)
from runner._search.costs import job_seconds
from runner._search.origins import on_rung
from runner._search.scheduler import Rounds, Scheduler


def successive_halving(
    scheduler: Scheduler, positions: list[int], share: float, reorders: bool
) -> Rounds[list[int]]:
    """Return the Candidates that were fitted on all their rows, the most useful first.

    First trials on all the rows may use this `share` of the free time; on a high rung they use
    less. If it `reorders`, a model that proves slow or poor waits longer for its turns.
    """
    results = scheduler.results
    first_rungs = {p: _first_rung(scheduler, results.candidates[p]) for p in positions}
    is_large = all(first_rungs.values())
    # A fit on all the rows that an earlier run has made needs no trial on fewer.
    finished = yield from scheduler.recall([p for p in positions if first_rungs[p]], 1)
    # Each trial on few rows, and the position of its Candidate on all of them.
    full_size = {
        results.enter(on_rung(results.candidates[p], first_rungs[p])): p
        for p in positions
        if p not in finished
    }
    try_out = partial(_take_turns, scheduler) if reorders else partial(scheduler.fit, count=1)
    wanted = max(FIRST_RUNG_SHARE, FIRST_RUNG_SECONDS / max(scheduler.free_seconds(), 0.1))
    tried = yield from try_out(
        list(full_size), share=min(wanted, 2 * FIRST_RUNG_SHARE) if is_large else share
    )
    untried = [full_size[p] for p in full_size if not results.of(p) and p not in scheduler.overran]
    finished += yield from _promote(scheduler, tried, full_size)
    if finished and is_large:  # all the rows are within reach after all
        finished += yield from try_out(untried, share=share)
    return scheduler.board.by_usefulness(finished)


def superseded(results: Results) -> list[int]:
    """The positions of the trials on few rows whose Candidate went on to more."""
    by_origin: dict[str, list[int]] = defaultdict(list)
    for position, candidate in enumerate(results.candidates):
        if results.of(position):
            by_origin[digest({**candidate.origin, "rung": 0})].append(position)
    # One that ran on every Split is an answer, even if a fit on more rows was begun.
    return [
        position
        for positions in by_origin.values()
        for position in sorted(
            positions, key=lambda p: (not results.is_complete(p), _rung(results, p))
        )[1:]
    ]


def _take_turns(scheduler: Scheduler, positions: list[int], share: float) -> Rounds[list[int]]:
    candidates, turns = (
        scheduler.results.candidates,
        {p: turn for turn, p in enumerate(positions, 1)},
    )
    untouched = (1 - share) * max(scheduler.free_seconds(), 0)
    while turns:
        turn_penalties = scheduler.turn_penalties()
        due = sorted(turns, key=lambda p: turns[p] * turn_penalties[candidates[p].model])[
            : scheduler.jobs_a_round
        ]
        turns = {position: turn for position, turn in turns.items() if position not in due}
        yield from scheduler.fit(due, 1, 1 - untouched / max(scheduler.free_seconds(), 0.01))
    return scheduler.board.reached(positions, 1)


def _promote(
    scheduler: Scheduler, standing: list[int], full_size: dict[int, int]
) -> Rounds[list[int]]:
    """Give the better Candidates more rows, and return those that reach all of them."""
    results, board, finished = scheduler.results, scheduler.board, list[int]()
    while True:
        finished += [position for position in standing if not _rung(results, position)]
        unfinished = board.by_usefulness([p for p in standing if _rung(results, p)])
        losses = board.mean_losses([*unfinished, *finished], 1)
        least = losses.min(initial=math.inf)
        near = compress(unfinished, losses <= least + MOST_BEHIND * abs(least))
        if not (able := [position for position in near if _can_grow(scheduler, position, 1)]):
            return finished
        rung = _rung(results, able[0])
        within_reach = (n for n in range(2, rung + 1) if _can_grow(scheduler, able[0], n))
        doublings = max(within_reach, default=1)
        steps = doublings if doublings < 4 else 2  # a rung costs time, so the last few go at once
        standing = []
        for position in able[: (len(able) + 1) // 2] if steps < rung else able:
            present = _rung(results, position)
            if _can_grow(scheduler, position, min(steps, present)):
                origin = full_size[position]
                promoted = results.enter(
                    on_rung(results.candidates[origin], max(present - steps, 0))
                )
                full_size[promoted] = origin
                may_use_all_time = steps == doublings or not standing
                standing += yield from scheduler.fit(
                    [promoted], 1, 1 if may_use_all_time else FOLLOWERS_SHARE
                )


def _rung(results: Results, position: int) -> int:
    return results.candidates[position].origin.get("rung", 0)


def _first_rung(scheduler: Scheduler, candidate: Candidate) -> int:
    assert scheduler.budget
    problem = scheduler.results.problem
    width = max(problem.dataset.features.shape[1] / USUAL_COLUMNS, 1)
    if candidate.model.fits_each_class:
        width *= max(len(problem.dataset.schema.classes) / USUAL_CLASSES, 1)
    rows = min(ROWS_A_SECOND * scheduler.budget.seconds, MOST_ROWS) / width
    # Fewer rows save little, since fits then validate on more folds and run for more epochs.
    least = LEAST_ROWS / max(width / 3, 1)
    return max(int(np.log2(len(problem.splits[0].train) / max(rows, least, 500))), 0)


def _can_grow(scheduler: Scheduler, position: int, steps: int) -> bool:
    """Whether there is time to fit and save it on rows doubled `steps` times."""
    now, then = (job_seconds(scheduler.results, position, growth) for growth in (1, 2**steps))
    refit = scheduler.refit_seconds({position: 1})
    released = scheduler.refit_seconds(
        {p: w for p, w in scheduler.board.weights_to_save().items() if p == position}
    )
    return then + refit * then / max(now, 1e-9) <= scheduler.free_seconds() + released
