"""Tell identifiers and free text from measurements and categories."""

import re

import numpy as np

from runner._data.values.categories import missing_labels
from runner._io.cells.raw_column import RawColumn

_MANY_LABELS = 20
_FEW_ROWS = 5  # in fewer than this, values that all differ say nothing
TIME_WORDS = frozenset([
    "time", "timestamp", "date", "datetime", "t", "hour", "day", "week", "month", "quarter", "year",
    "yr", "period", "step", "epoch", "wave", "season",
])  # fmt: skip
_LONG_NUMBER = 100_000
_ID_NAME = re.compile(
    r"""
    (?i: (^|[\W_]) (id|uid|uuid|guid) $ | ^id[\W_]
       | ^(\#|no\.?|nr\.?|index|unnamed:\ ?0)$
       | ^(row|record|serial|case|user|client|customer|account|order|invoice|patient|passenger
          |employee|sample) [\W_]? (id|no\.?|nr\.?|num|number|code\ number)$
       | [\u4e00-\u9fff]id$ )
    | [a-z\d]I[dD]$ | (编号|序号|学号|工号)$
    """,
    re.VERBOSE,
)


def name_words(name: str) -> set[str]:
    """The words in a column's name, whether it is in snake_case or camelCase."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall(r"[^\W\d_]+", spaced.casefold()))


def numbers_identify_rows(column: RawColumn, values: np.ndarray) -> bool:
    """Values that merely all differ are not enough: the name or the pattern must say so too."""
    if _counts_rows(values):
        return not name_words(column.name) & TIME_WORDS
    saved_index = column.outside_header and column.position == 0  # as pandas and R write one
    named_so = saved_index or bool(_ID_NAME.search(column.name))
    if not named_so and (column.named or column.position > 0):
        return False
    values = values[~np.isnan(values)]
    if len(values) < _FEW_ROWS or (values % 1).any():
        return False
    distinct = len(np.unique(values)) / len(values)
    if named_so:
        return distinct > 0.5
    return bool(distinct > 0.9 and np.median(values) >= _LONG_NUMBER)


def may_identify_rows(names: list[str], matrix: np.ndarray) -> np.ndarray:
    """Which of many named columns need a closer look by `numbers_identify_rows`."""
    rising = (np.diff(matrix[:_FEW_ROWS], axis=0) > 0).all(axis=0) & (matrix[-1] >= len(matrix) - 1)
    return rising | np.array([bool(_ID_NAME.search(name)) for name in names], dtype=bool)


def is_named_as_identifier(column: RawColumn) -> bool:
    """Whether its name is one such as id or customer_no."""
    return bool(_ID_NAME.search(column.name))


def _counts_rows(values: np.ndarray) -> bool:
    """Whether the values count up from 0 or 1, with few gaps where rows were left out."""
    rows = len(values)
    if rows < _FEW_ROWS or values[0] not in (0, 1) or not rows - 1 <= values[-1] < 1.2 * rows:
        return False
    return bool((np.diff(values) > 0).all() and not (values % 1).any())


def labels_identify_rows(column: RawColumn, share: float = 0.5) -> bool:
    """Whether there are more distinct labels than this share of the rows."""
    present = ~missing_labels(column)
    distinct, rows = present.sum(), column.cells.counts[present].sum()
    return bool(
        distinct == rows >= _FEW_ROWS or (distinct > _MANY_LABELS and distinct > share * rows)
    )
