"""The largest input that is read. Each limit is far above what people bring."""

from runner._errors import DataError

MAX_LINE_BYTES = 32 << 20
MAX_COLUMNS = 1_000_000
MAX_CELLS = 1_000_000_000  # of a table that is held in memory
FREELY_UNPACKED_BYTES = 128 << 20
MAX_EXPANSION = 100  # of a compressed file, beyond FREELY_UNPACKED_BYTES


def check_size(label: str, rows: int, columns: int) -> None:
    """Raise DataError if a table has more columns or cells than we take."""
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{label} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Check that its "
            "rows end in line breaks, or save fewer columns."
        )
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"{label} has at least {rows:,} rows of {columns:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. Save a sample of its rows, or fewer columns."
        )


def expands_too_much(packed: int, unpacked: int) -> bool:
    """Whether a compressed file unpacks to more than we take."""
    return unpacked > max(FREELY_UNPACKED_BYTES, MAX_EXPANSION * packed)
