"""Gather a Source's rows, and leave out those that are not data."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner._errors import DataError
from runner._io.cells.text import clean, to_text
from runner._io.limits import check_size
from runner._io.source import Source
from runner._io.sums import FOOTER_ROWS
from runner._io.totals import Totals, find_totals
from runner._notices import Notice
from runner._wording import list_setting


@dataclass(frozen=True)
class DataRows:
    """Rows of a table, without those that are not data."""

    frame: pd.DataFrame
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class RealLabels:
    """What keeps a row with a word such as Total among the data. Columns go by position."""

    known: Mapping[int, Set[str]]  # the keys of the categories that training had
    kept: Set[int] = frozenset()  # dataset.keep
    keepable: Set[int] = frozenset()  # the columns that dataset.keep may name


def read_rows(source: Source, as_text: Set[int], real: RealLabels) -> DataRows:
    """Read all of a Source's data rows at once."""
    rows = _sift(source, _gather(source, as_text), real, at_end=True)
    if not len(rows.frame):
        raise DataError(f"{source.label} has a header but no data rows.")
    return rows


def stream_rows(source: Source, as_text: Set[int], real: RealLabels) -> Iterator[DataRows]:
    """As `read_rows`, a chunk at a time."""
    held = None
    for chunk in source.chunks(as_text):
        if held is not None and len(chunk) < FOOTER_ROWS < len(held):
            chunk = pd.concat([held.astype(object), chunk.astype(object)])  # keeps a footer whole
        elif held is not None:
            yield _sift(source, held, real, at_end=False)
        held = chunk
    if held is not None:
        yield _sift(source, held, real, at_end=True)


def _gather(source: Source, as_text: Set[int]) -> pd.DataFrame:
    chunks, rows = [], 0
    for chunk in source.chunks(as_text):
        rows += len(chunk)
        check_size(source.label, rows, len(source.header))
        chunks.append(chunk)
    if len(chunks) < 2:
        return chunks[0] if chunks else pd.DataFrame(columns=range(len(source.names)))
    if not source.typed and (spoiled := _converted_too_early(chunks) - as_text):
        chunks.clear()
        return _gather(source, as_text | spoiled)
    return pd.concat(chunks)


def _sift(source: Source, rows: pd.DataFrame, real: RealLabels, at_end: bool) -> DataRows:
    rows, warnings = _without_repeated_headers(source, rows)
    found = find_totals(rows, source.decimal or ".", real.known, real.kept, at_end)
    if not found:
        return DataRows(rows, tuple(warnings))
    warnings += [_totals_notice(source, rows, totals, real) for totals in found]
    left_out = np.concatenate([totals.rows for totals in found])
    if len(left_out) == len(rows) - left_out.min():
        return DataRows(rows.iloc[: left_out.min()], tuple(warnings))  # needs no copy
    return DataRows(rows.drop(rows.index[left_out]), tuple(warnings))


def _totals_notice(source: Source, rows: pd.DataFrame, totals: Totals, real: RealLabels) -> Notice:
    keep = ""
    if (position := totals.label_column) in real.keepable and position is not None:
        keep = list_setting("keep", [source.header[position] or position])
    facts = {
        "row_word": source.row_word,
        "first": str(rows.index[totals.rows[0]]),
        "others": len(totals.rows) - 1,
        "at_bottom": bool(totals.rows[0] + len(totals.rows) == len(rows)),
        "reason": totals.reason,
        "keep": keep,
    }
    return Notice("totals_left_out", source.label, facts)


def _converted_too_early(chunks: list[pd.DataFrame]) -> set[int]:
    """Columns read as numbers in some chunks and not in others, which loses the 0s of 007."""
    numeric = np.array([[dtype.kind in "iuf" for dtype in chunk.dtypes] for chunk in chunks])
    return set(np.flatnonzero(numeric.any(axis=0) & ~numeric.all(axis=0)).tolist())


def _without_repeated_headers(
    source: Source, rows: pd.DataFrame
) -> tuple[pd.DataFrame, list[Notice]]:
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
    facts = {"count": len(repeats), "first": f"{source.row_word} {repeats.index[0]}"}
    return rows.drop(repeats.index), [Notice("headers_left_out", source.label, facts)]
