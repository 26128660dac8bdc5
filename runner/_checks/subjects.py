"""Whether several rows are about one subject: by a column that names it, or as near copies."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from runner._checks.columns import TableColumn
from runner._checks.neighbours import Neighbours, nearest, squared_distances
from runner._data.dataset import Dataset
from runner._errors import DataError

_FEWEST_SUBJECTS = 10
_REPEATED = 0.05  # of the rows, under a column that is named as a subject
_ADVANTAGE = 0.15  # see Neighbours.advantage; here over all rows, those without a relative too
_ALIKE = 0.75  # the most that rows of one subject may miss each other by
# The share of rows whose nearest row is their own subject's, beyond chance: for a column that is
# no feature, and for one that may be an ordinary category.
_RECOGNIZED, _SURELY_RECOGNIZED = 0.25, 0.5
_MOST_COLUMNS = 4
_MOST_COPIES, _FEWEST_CLUMPS = 50, 20
_JUMP = 1.9  # in squared distance, from the last near copy to the next row
_COPY_ADVANTAGE = 0.22  # ordinary tables have some clumps too
_MOST_CLUSTERED_ROWS, _BLOCK_CELLS = 60_000, 8_000_000


def named_subject(columns: Sequence[TableColumn]) -> TableColumn | None:
    """A column such as patient_id whose values repeat."""
    for column in columns:
        if column.names_a_subject and column.kind != "date" and not (column.values % 1 > 0).any():
            sizes = pd.Series(column.values).value_counts().to_numpy()
            repeated = sizes[sizes > 1].sum()
            if (
                len(sizes) >= _FEWEST_SUBJECTS
                and _REPEATED * len(column.values) <= repeated
                and 2 * sizes.max() < len(column.values)
            ):
                return column
    return None


def shares_its_target(neighbours: Neighbours, column: TableColumn) -> bool:
    """Whether rows with one value of the column have much the same target."""
    pairs = _pairs(column.values[neighbours.rows], 2)
    return pairs is not None and bool(neighbours.misses(*pairs).mean() <= _ALIKE)


def shown_subject(
    neighbours: Neighbours, columns: Sequence[TableColumn], has_copies: bool
) -> TableColumn | None:
    """A column whose rows share their target, and by which a model can tell them apart."""
    suspects, fewest = [], max(_FEWEST_SUBJECTS, 2 * len(neighbours.dataset.schema.classes))
    for column in columns:
        is_named = column.names_an_identifier
        # A subject's age repeats just as its id does. Where rows are copied, any column would pass.
        could_name = column.kind != "number" or not column.is_feature or column.position == 0
        if (
            column.kind == "date"
            or column.names_a_category
            or not (is_named or (could_name and not has_copies))
        ):
            continue
        if (pairs := _pairs(column.values[neighbours.rows], fewest)) and (
            missed := neighbours.misses(*pairs).mean()
        ) <= _ALIKE:
            suspects.append(
                ((not is_named, column.is_feature, column.kind == "number", missed), column, pairs)
            )
    suspects.sort(key=lambda suspect: suspect[0])
    return next(
        (c for _, c, pairs in suspects[:_MOST_COLUMNS] if _flatters(neighbours, c, *pairs)), None
    )


def _pairs(values: np.ndarray, fewest: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The rows that share their value with another, in random order, and one such other each."""
    known = np.flatnonzero(~np.isnan(values))
    if (values[known] % 1).any():
        return None
    shuffled = np.random.default_rng(0).permutation(known)
    codes = pd.factorize(values[shuffled])[0]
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


def _flatters(
    neighbours: Neighbours, column: TableColumn, rows: np.ndarray, mates: np.ndarray
) -> bool:
    values = column.values[neighbours.rows]
    share, probes = len(rows) / len(values), len(neighbours.probes)
    is_constant = neighbours.misses(rows, mates).mean() < 0.01
    rows, mates = rows[:probes], mates[:probes]
    distances = neighbours.distances_from(rows, without=column.name)
    same = values[rows, None] == values
    if share * neighbours.advantage(rows, mates, nearest(distances, ~same)) < _ADVANTAGE:
        return False
    # An ordinary predictor, such as the hour of the day, passes that test too. But a subject is
    # named as one, or its rows resemble each other in the other columns.
    recognized = same[np.arange(len(rows)), distances.argmin(axis=1)].mean() - same.mean()
    if column.is_feature and column.names_an_identifier:
        return True
    return bool(
        recognized >= (_SURELY_RECOGNIZED if column.is_feature and not is_constant else _RECOGNIZED)
    )


def has_near_copies(neighbours: Neighbours) -> bool:
    """Whether the rows come in tight clumps, each with its own target."""
    probes = neighbours.probes
    clumped, closest, beyond = _clumps(neighbours.distances_from(probes, sharpened=True))
    advantage = neighbours.advantage(probes[clumped], closest[clumped], beyond[clumped])
    if clumped.mean() * advantage < _COPY_ADVANTAGE:
        return False
    # Few columns, or columns with few values, form clumps by chance.
    by_chance = _clumps(neighbours.distances_from(probes, sharpened=True, shuffled=True))[0].mean()
    return bool((clumped.mean() - by_chance) * advantage >= _COPY_ADVANTAGE)


def near_copy_groups(dataset: Dataset) -> np.ndarray:
    """A group for each clump of rows, from the features alone."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    rows = len(dataset.target)
    if rows > _MOST_CLUSTERED_ROWS:
        raise DataError(
            f"The rows of {dataset.name} come in near copies, as repeated "
            "measurements of one subject "
            "do, and are too many to group. Add a column that names the subject, and split=group "
            "split.column=THAT_COLUMN; or add split=random if they are independent."
        )
    neighbours = Neighbours(dataset, np.arange(rows))
    points = neighbours.points([part for _, part in neighbours.parts], neighbours.probes)
    sources, targets = [], []
    for places in np.array_split(np.arange(rows), 1 + rows * rows // _BLOCK_CELLS):
        near, inside = _nearest_rows(squared_distances(points, places))
        sources.append(np.repeat(places, inside.sum(axis=1)))
        targets.append(near[inside])
    ends = np.concatenate(sources), np.concatenate(targets)
    links = sparse.csr_matrix((np.ones(len(ends[0])), ends), (rows, rows))
    # A link must go both ways, or one stray row would chain two clumps together.
    return connected_components(links.multiply(links.T), directed=False)[1].astype(np.int64)


def _nearest_rows(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By probe: its nearest rows in order, and which of them come before the last jump."""
    count = max(2, min(_MOST_COPIES, distances.shape[1] // _FEWEST_CLUMPS) + 1)
    near = np.argpartition(distances, count - 1, axis=1)[:, :count]
    near = np.take_along_axis(near, np.take_along_axis(distances, near, 1).argsort(axis=1), 1)
    ascending = np.take_along_axis(distances, near, 1)
    jumps = np.pad(ascending[:, 1:] >= _JUMP * ascending[:, :-1], [(0, 0), (0, 1)])
    return near, jumps[:, ::-1].cumsum(axis=1)[:, ::-1] > 0


def _clumps(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By probe: whether its distances jump, its nearest row, and the first row past the jump."""
    near, inside = _nearest_rows(distances)
    return inside[:, 0], near[:, 0], near[np.arange(len(near)), inside.sum(axis=1)]
