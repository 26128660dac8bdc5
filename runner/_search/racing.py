"""Racing: which Candidates go on to further Splits, from their losses on the same earlier ones.

A race has *stages*, each a number of Splits. After a stage, a Candidate stops if it is clearly
behind the leader. If many are level, only so many go on as half of the full grid's fits allow.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import stdtrit

from runner._search.constants import (
    CONFIDENCE,
    FINALISTS,
    LEAST_TO_HALVE,
    MOST_LEADERS,
    PRIOR_SPLITS,
    STAGE_SHARE,
)
from runner._search.leaderboard import Leaderboard
from runner._search.scheduler import Rounds, Scheduler


def stages(splits: int) -> list[int]:
    """The number of Splits that the Candidates have run after each stage. The last is all."""
    ends = [min(max(2, splits // 6), max(1, 2 * splits // 5))]
    while 3 * ends[-1] <= splits:
        ends.append(2 * ends[-1])
    return sorted({*ends, splits})


def clearly_behind(losses: np.ndarray, leader: np.ndarray) -> np.ndarray:
    """A mask of the rows of (candidates, splits) that lose to `leader` in a paired t test.

    The question is who has the better mean over this Problem's Splits, and not on new data, so
    the Splits' overlap needs no correction.
    """
    gaps = losses - leader
    count = gaps.shape[1]
    if count < 2:
        return np.zeros(len(gaps), dtype=bool)
    variances = gaps.var(axis=1, ddof=1)
    usual = np.median(variances[variances > 0]) if variances.any() else 0.0
    prior = min(PRIOR_SPLITS, len(gaps) - 1)
    degrees = count - 1 + prior
    variance = ((count - 1) * variances + prior * usual) / degrees
    return gaps.mean(axis=1) > stdtrit(degrees, CONFIDENCE) * np.sqrt(variance / count)


def survivors(losses: np.ndarray, most: int) -> np.ndarray:
    """The rows that go on, best first. Splits without any defined loss are passed over."""
    losses = losses[:, np.isfinite(losses).any(axis=0)]
    if not losses.size:
        return np.arange(len(losses))
    sound = np.flatnonzero(np.isfinite(losses).all(axis=1))
    order = sound[np.argsort(losses[sound].mean(axis=1), kind="stable")]
    if len(order) < 2:
        return order
    return order[~clearly_behind(losses[order], losses[order[0]])][:most]


def affordable(fits: float, ends: Sequence[int]) -> int:
    """How many may leave the stage `ends[0]`, if `fits` remain and each later stage halves them."""

    def cost(count: int) -> int:
        sizes = (max(FINALISTS, math.ceil(count / 2**step)) for step in range(len(ends) - 1))
        return int(np.diff(ends) @ list(sizes))

    count = FINALISTS
    while cost(count + 1) <= fits:
        count += 1
    return count


def race(scheduler: Scheduler, positions: list[int]) -> Rounds[None]:
    """Fit the Candidates stage by stage, and drop those that fall behind."""
    board, ends, everyone = scheduler.board, stages(scheduler.board.splits), list(positions)
    for stage, count in enumerate(ends[:-1]):
        positions = yield from scheduler.fit(positions, count, STAGE_SHARE)
        most = len(positions)
        if len(everyone) >= LEAST_TO_HALVE:
            used = sum(len(board.results.of(position)) for position in everyone)
            most = affordable(len(everyone) * ends[-1] / 2 - used, ends[stage:])
        positions = [positions[index] for index in survivors(board.losses(positions, count), most)]
    yield from scheduler.fit(positions, ends[-1])


def challenge(scheduler: Scheduler, positions: list[int]) -> Rounds[None]:
    """Take Candidates that ran the first stage through the others, for as long as each leads."""
    board = scheduler.board
    for done, count in pairwise(stages(board.splits)):
        leading = [p for p in board.ranked(positions, done) if _leads(board, p, done)]
        positions = yield from scheduler.fit(leading, count)


def _leads(board: Leaderboard, position: int, count: int) -> bool:
    """An ensemble has use for the best of each model, so there each races only its own kind."""
    candidates = board.results.candidates
    model = candidates[position].model
    rivals = board.reached(
        [p for p in board.everyone if not board.blends or candidates[p].model == model], count
    )
    most = min(MOST_LEADERS, math.ceil(len(rivals) / 3))
    return rivals.index(position) in survivors(board.losses(rivals, count), most)
