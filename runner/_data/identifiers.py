"""Tell identifiers and free text from measurements and categories."""

import re

import numpy as np

from runner._data.values.categories import missing_labels
from runner._data.values.column import RawColumn

_MANY_LABELS = 20
_FEW_ROWS = 5  # in fewer than this, values that all differ say nothing
_LONG_NUMBER = 100_000
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid)$|^id[\W_]|^(#|no\.?|nr\.?|index|unnamed: ?0)$"
    r"|^(row|record|serial|case|customer|account|order|invoice|patient|sample)"
    r"[\W_]?(id|no\.?|nr\.?|num|number|code number)$|^(user|client|passenger|employee)id$)"
    r"|[a-z\d]I[dD]$|[\u4e00-\u9fff](?i:id)$|编号$|序号$|学号$|工号$"
)


def numbers_identify_rows(column: RawColumn, values: np.ndarray) -> bool:
    """Values that merely all differ are not enough: the name or the pattern must say so too."""
    named_so = bool(_ID_NAME.search(column.name))
    first_unnamed = not column.named and column.position == 0
    if not (named_so or first_unnamed or (values[0] in (0, 1) and values[-1] >= len(values) - 1)):
        return False
    values = values[~np.isnan(values)]
    if len(values) < _FEW_ROWS or (values % 1).any():
        return False
    distinct = len(np.unique(values)) / len(values)
    if named_so:
        return distinct > 0.5
    if first_unnamed and distinct > 0.9 and np.median(values) >= _LONG_NUMBER:
        return True
    # A row counter, perhaps with gaps where rows were left out.
    return bool(
        values[0] in (0, 1) and (np.diff(values) > 0).all() and values[-1] < 1.2 * len(values)
    )


def labels_identify_rows(column: RawColumn) -> bool:
    present = ~missing_labels(column)
    distinct, rows = present.sum(), column.cells.counts[present].sum()
    return bool(distinct == rows >= _FEW_ROWS or (distinct > _MANY_LABELS and 2 * distinct > rows))
