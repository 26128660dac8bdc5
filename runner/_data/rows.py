"""Gather a Source's rows, and leave out those that are not data."""

import re
from collections.abc import Set

import numpy as np
import pandas as pd

from runner._data.readers.source import Source
from runner._data.values.text import clean, fold, to_text
from runner._data.wording import count, quote
from runner._errors import DataError

_TOTALS = re.compile(
    r"((grand |sub)?total(s|e|es)?|sum(me|ma)?|gesamt(summe)?|totaal|average|mean"
    r"|итого|合计|总计|合計|합계|平均值?) ?:?"
)


def read_rows(source: Source, as_text: Set[int]) -> tuple[pd.DataFrame, list[str]]:
    """The data rows, and warnings about any that were left out."""
    rows, warnings = _without_repeated_headers(source, _gather(source, as_text))
    if not len(rows):
        raise DataError(f"{source.label} has a header but no data rows.")
    reason = len(rows) > 2 and (_totals_label(rows) or _totals_sums(rows))
    if not reason:
        return rows, warnings
    return rows.iloc[:-1], [
        *warnings,
        f"Left out {source.row_word} {rows.index[-1]} of {source.label}, a totals row ({reason}); "
        "move it off the bottom if it is data.",
    ]


def _gather(source: Source, as_text: Set[int]) -> pd.DataFrame:
    chunks = list(source.chunks(as_text))
    if len(chunks) < 2:
        return chunks[0] if chunks else pd.DataFrame(columns=range(len(source.names)))
    if not source.typed and (spoiled := _converted_too_early(chunks) - as_text):
        chunks.clear()
        return _gather(source, as_text | spoiled)
    return pd.concat(chunks)


def _converted_too_early(chunks: list[pd.DataFrame]) -> set[int]:
    """Columns read as numbers in some chunks and not in others, which loses the 0s of 007."""
    numeric = np.array([[dtype.kind in "iuf" for dtype in chunk.dtypes] for chunk in chunks])
    return set(np.flatnonzero(numeric.any(axis=0) & ~numeric.all(axis=0)).tolist())


def _without_repeated_headers(source: Source, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Files that were joined end to end have one for each part."""
    named = {position: name for position, name in enumerate(source.header) if name}
    if source.typed or len(named) < 2 or any(rows[p].dtype.kind != "O" for p in named):
        return rows, []
    repeats = rows
    for position, name in named.items():
        cells = repeats[position]
        same = [cell for cell in cells.unique() if clean(to_text(cell)) == name]
        repeats = repeats[cells.isin(same)]
        if not len(repeats):
            return rows, []
    return rows.drop(repeats.index), [
        f"Left out {count(len(repeats), 'repeat')} of the header, from {source.row_word} "
        f"{repeats.index[0]} of {source.label}; delete them from the file to stop this warning."
    ]


def _totals_label(rows: pd.DataFrame) -> str:
    for position, cell in enumerate(rows.iloc[-1]):
        is_label = isinstance(cell, str) and _TOTALS.fullmatch(fold(cell))
        if is_label and (rows[position].map(to_text) == cell).sum() == 1:
            return f"it says {quote(cell.strip())}"
    return ""


def _totals_sums(rows: pd.DataFrame) -> str:
    """Whether the last row's numbers, of which there must be two, are all their columns' sums."""
    sums = 0
    for position, dtype in enumerate(rows.dtypes):
        if dtype.kind in "iuf" and pd.notna(rows[position].iloc[-1]):
            values = rows[position].to_numpy(np.float64, na_value=np.nan)
            with np.errstate(all="ignore"):
                if not np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-6, atol=0):
                    return ""
            sums += bool(np.count_nonzero(np.nan_to_num(values[:-1])) > 3)
    return "it holds the sums of the rows above" if sums > 1 else ""
