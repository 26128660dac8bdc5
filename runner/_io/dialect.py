"""How the lines of a text file divide into fields."""

import csv
import statistics
from collections.abc import Iterable, Iterator
from itertools import chain

from runner._errors import DataError
from runner._io.cells.date_shapes import looks_like_date
from runner._io.cells.numbers import fitting_decimals, unit_of

WHITESPACE = " "  # any run of spaces and tabs
SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

_SPELLINGS = {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " ", "\\s+": " "}
_SPELLINGS |= {"comma": ",", "semicolon": ";"}


def stated_separator(sep: str) -> str:
    """Return the separator that dataset.sep names."""
    separator = _SPELLINGS.get(sep, sep)
    if len(separator) > 1:
        separator = separator.strip(" ") or WHITESPACE
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise DataError(
            f"dataset.sep={sep!r} is not a separator. Give one ASCII character, or one of "
            "comma, semicolon, tab and space."
        )
    return separator


def split_lines(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    """Return the cells of each of these lines."""
    if separator == WHITESPACE:
        lines = (line.replace("\t", " ").strip(" \n") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def read_record(
    line: str, rest: Iterator[str], separator: str, place: str
) -> tuple[list[str], list[str]]:
    """The fields and the lines of one row, which runs on if a quoted field has a line break."""
    taken = [line]

    def run_on() -> Iterator[str]:
        for following in rest:
            taken.append(following)
            yield following

    try:
        return next(split_lines(chain([line], run_on()), separator), []), taken
    except csv.Error as error:
        raise _quote_error(place) from error


def check_quotes(lines: list[str], separator: str, place: str) -> None:
    """Refuse a row whose quote was left open, which swallows the rows after it."""
    try:
        list(split_lines(lines, separator, strict=True))
    except csv.Error as error:
        raise _quote_error(place) from error


def infer_separator(lines: list[str]) -> str:
    """The separator that gives the most lines one and the same number of fields."""
    shares = {separator: agreement(lines, separator) for separator in SEPARATOR_NAMES}
    spaces = shares.pop(WHITESPACE)
    # Commas come last, so that they lose a tie when they may be decimal marks.
    best = max(shares, key=shares.__getitem__)
    if spaces > 0.5 > shares[best]:
        return WHITESPACE
    if best == "\t" and spaces >= shares[best] > 0 and _has_runs_of_numbers(lines):
        return WHITESPACE
    if best == "," and spaces >= shares[best] > 0:
        words = [word for line in lines[len(lines) // 2 :] for word in line.split() if "," in word]
        if all("," in fitting_decimals(word) for word in words):
            return WHITESPACE
    return best if shares[best] else ","


def _has_runs_of_numbers(lines: list[str]) -> bool:
    """Whether the fields between tabs are themselves numbers with spaces between them."""

    def is_run(field: str) -> bool:
        numbers = sum(bool(fitting_decimals(word)) for word in field.split())
        aligned = numbers and "  " in field.strip()
        return bool(aligned or numbers > 1) and not (
            unit_of(field) is not None or looks_like_date(field)
        )

    lower = lines[len(lines) // 2 :][:20]
    return 2 * sum(any(map(is_run, line.strip().split("\t")[:20])) for line in lower) > len(lower)


def usual_width(widths: list[int]) -> int:
    """The commonest number of fields. Of several, the largest, since titles are narrow."""
    return max(statistics.multimode(widths))


def _quote_error(place: str) -> DataError:
    return DataError(
        f"{place} opens a quote that is not closed, or has a field of over "
        f'{csv.field_size_limit():,} characters. Correct the line; inside quotes, write " as "".'
    )


def agreement(lines: list[str], separator: str) -> float:
    """The share of the lines that have the usual number of fields, which must be several."""
    if not any(separator in line for line in lines) and separator != WHITESPACE:
        return 0.0
    try:
        widths = [len(cells) for cells in split_lines(lines, separator) if any(cells)]
    except csv.Error:
        return 0.0
    divided = [width for width in widths if width > 1]
    is_one_quote = len(widths) == 1 and sum(map(bool, map(str.strip, lines))) > 3  # left open
    if 3 * len(divided) < len(widths) or not divided or is_one_quote:
        return 0.0
    return widths.count(usual_width(divided)) / len(widths)
