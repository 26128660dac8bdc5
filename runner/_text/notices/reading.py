"""The sentences of the Notices about opening a file and gathering its rows."""

from runner._wording import abridge, counted, quote, setting


def titles_skipped(file: str, *, lines: int, first: str) -> str:
    return (
        f"Skipped {counted(lines, 'line')} above the table in {file}, from {first}; "
        "set dataset.skip_rows to choose where the table starts."
    )


def units_row_skipped(file: str, *, row: int, cells: str) -> str:
    return (
        f"Skipped row {row} of {file} ({cells}), which looks like units or a second header; put "
        "numbers in its number columns if it is data."
    )


def header_one_short(file: str) -> str:
    return (
        f"The header of {file} is one name short, so the first column was taken for row labels; "
        "add the name to the header if it is another column that lacks one."
    )


def totals_left_out(
    file: str, *, row_word: str, first: str, others: int, at_bottom: bool, reason: str, keep: str
) -> str:
    remedy = "move it off the bottom" if at_bottom else "reword or move it"
    more = (
        f", and {counted(others, row_word)} {'below' if at_bottom else 'like'} it" if others else ""
    )
    return (
        f"Left out {row_word} {first} of {file}, a totals row ({reason}){more}; "
        f"{f'add {keep}' if keep else remedy} if it is data."
    )


def headers_left_out(file: str, *, count: int, first: str) -> str:
    return (
        f"Left out {counted(count, 'repeat')} of the header, from {first} of {file}; delete them "
        "from the file to stop this warning."
    )


def stray_cells(sheet: str, *, cells: list[str]) -> str:
    return (
        f"Left out {'cells' if cells[1:] else 'cell'} {abridge(cells, 3)} of {sheet}, far from the "
        "table; delete such cells to stop this warning."
    )


def sheet_chosen(file: str, *, chosen: str, others: list[str]) -> str:
    return (
        f"Read sheet {quote(chosen)} of {file} and not {abridge(map(quote, others))}; to choose "
        f"another, add {setting('dataset.sheet', others[0])}."
    )
