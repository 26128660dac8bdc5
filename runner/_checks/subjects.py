"""The check `groups`: several rows are about one subject, and random splits part them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from runner._checks.columns import Column
from runner._checks.neighbours import Neighbours, nearest
from runner._notices import Notice

_FEWEST_SUBJECTS = 10
_ADVANTAGE = 0.15  # see Neighbours.advantage; here over all rows, those without a relative too
_ALIKE = 0.75  # the most that rows of one subject may miss each other by
_RECOGNIZED = 0.25  # the share of rows whose nearest row is their own subject's, beyond chance
_MOST_COLUMNS = 4
_MOST_COPIES, _FEWEST_CLUMPS = 50, 20
_JUMP = 1.9  # in squared distance, from the last near copy to the next row
_COPY_ADVANTAGE = 0.22  # ordinary tables have some clumps too
_SUBJECT_WORDS = frozenset([
    "id", "uid", "pid", "subject", "patient", "participant", "person", "user", "customer",
    "client", "account", "household", "student", "speaker", "device", "animal", "group",
])  # fmt: skip


def repeated_subjects(
    neighbours: Neighbours, columns: Sequence[Column], has_copies: bool
) -> Notice | None:
    """A column whose rows share their target, and by which a model can tell them apart."""
    suspects, fewest = [], max(_FEWEST_SUBJECTS, 2 * len(neighbours.dataset.schema.classes))
    for column in columns:
        # Where whole rows are copied, any column of many values would pass.
        if (_is_named(column) or not has_copies) and (pairs := _pairs(column, fewest)):
            missed = neighbours.misses(*pairs).mean()
            if missed <= _ALIKE:
                # A subject's age repeats just as its id does, so names and labels go first.
                rank = (not _is_named(column), column.is_feature, column.kind == "number", missed)
                suspects.append((rank, column, pairs))
    suspects.sort(key=lambda suspect: suspect[0])
    for _, column, pairs in suspects[:_MOST_COLUMNS]:
        if _flatters(neighbours, column, *pairs):
            return Notice("groups", column.title, {"remedy": column.remedy("group")})
    return None


def _is_named(column: Column) -> bool:
    return bool(column.words & _SUBJECT_WORDS) or column.name.casefold().endswith(
        ("id", "编号", "号")
    )


def _pairs(column: Column, fewest: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The rows that share their value with another, in random order, and one such other each."""
    known = np.flatnonzero(~np.isnan(column.values))
    if column.kind == "date" or (column.values[known] % 1).any():
        return None
    shuffled = np.random.default_rng(0).permutation(known)
    codes = pd.factorize(column.values[shuffled])[0]
    sizes = np.bincount(codes)
    if np.count_nonzero(sizes > 1) < fewest or 4 * sizes.max() > len(known):
        return None
    order = np.argsort(codes, kind="stable")
    following, ends = np.arange(1, len(order) + 1), np.cumsum(sizes)
    following[ends - 1] = ends - sizes
    mates = np.empty_like(order)
    mates[order] = order[following]
    shared = sizes[codes] > 1
    return shuffled[shared], shuffled[mates[shared]]


def _flatters(neighbours: Neighbours, column: Column, rows: np.ndarray, mates: np.ndarray) -> bool:
    share, probes = len(rows) / len(column.values), len(neighbours.probes)
    rows, mates = rows[:probes], mates[:probes]
    distances = neighbours.distances_from(rows, without=column.name)
    same = column.values[rows, None] == column.values
    if share * neighbours.advantage(rows, mates, nearest(distances, ~same)) < _ADVANTAGE:
        return False
    # An ordinary predictor, such as the hour of the day, passes that test too. But a subject is
    # named as one, or its rows resemble each other in the other columns.
    recognized = same[np.arange(len(rows)), distances.argmin(axis=1)].mean() - same.mean()
    return bool(recognized >= _RECOGNIZED or (column.is_feature and _is_named(column)))


def near_copies(neighbours: Neighbours) -> Notice | None:
    """Rows that come in tight clumps, each with its own target."""
    probes = neighbours.probes
    clumped, closest, beyond = _clumps(neighbours.distances_from(probes, sharpened=True))
    advantage = neighbours.advantage(probes[clumped], closest[clumped], beyond[clumped])
    if clumped.mean() * advantage < _COPY_ADVANTAGE:
        return None
    # Few columns, or columns with few values, form clumps by chance.
    by_chance = _clumps(neighbours.distances_from(probes, sharpened=True, shuffled=True))[0].mean()
    if (clumped.mean() - by_chance) * advantage < _COPY_ADVANTAGE:
        return None
    return Notice("groups", facts={"share": float(clumped.mean())})


def _clumps(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By probe: whether its distances jump, its nearest row, and the first row past the jump."""
    count = max(2, min(_MOST_COPIES, distances.shape[1] // _FEWEST_CLUMPS) + 1)
    near = np.argpartition(distances, count - 1, axis=1)[:, :count]
    near = np.take_along_axis(near, np.take_along_axis(distances, near, 1).argsort(axis=1), 1)
    ascending = np.take_along_axis(distances, near, 1)
    jumps = ascending[:, 1:] >= _JUMP * ascending[:, :-1]
    last = count - 1 - jumps[:, ::-1].argmax(axis=1)
    return jumps.any(axis=1), near[:, 0], near[np.arange(len(near)), last]
