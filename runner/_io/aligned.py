"""Tables divided by spaces in which some cells hold a space, or nothing.

Each line is rewritten with tabs between its cells.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from runner._io.dialect import WHITESPACE, agreement, split_lines, usual_width

Rewrite = Callable[[str], str]

_MOST_TITLES = 6
_TIMESTAMP = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4} \d\d?:\d\d\S*(?: [AaPp][Mm]\b)?"
_CELL = re.compile(rf'"(?:[^"]|"")*"|{_TIMESTAMP}|\S+')


def find_rewrite(lines: list[str]) -> Rewrite | None:
    """None if spaces alone divide the lines well, or nothing does."""
    lines = [line.rstrip() for line in lines if line.strip()]
    if len(lines) < 2 or agreement(lines, WHITESPACE) == 1:
        return None
    widths = [len(cells) for cells in split_lines(lines, WHITESPACE)]
    usual = usual_width(widths)
    joined = [len(_CELL.findall(line)) for line in lines]
    if usual_width(joined) < usual and joined.count(usual_width(joined)) > widths.count(usual):
        return _join_timestamps
    # Lines of another width above the table are only titles.
    start = widths.index(usual)
    if start <= _MOST_TITLES and set(widths[start:]) == {usual} and max(widths) == usual:
        return None
    if 2 * sum("  " in line for line in lines) < len(lines) or any("\t" in line for line in lines):
        return None
    titles = range(min(_MOST_TITLES, len(lines) // 3) + 1)
    gaps = max((_gaps(lines[skipped:]) for skipped in titles), key=len)
    return _FixedWidth(gaps) if gaps else None


def _join_timestamps(line: str) -> str:
    return "\t".join(_CELL.findall(line)) + "\n"


def _gaps(lines: list[str]) -> tuple[tuple[int, int], ...]:
    """The runs of positions between columns, which are blank in every line."""
    width = max(map(len, lines))
    inked = np.array([line.ljust(width) for line in lines]).view("U1").reshape(-1, width) != " "
    edges = np.flatnonzero(np.diff(inked.any(axis=0), prepend=False, append=False)).tolist()
    columns = list(zip(edges[::2], edges[1::2], strict=True))
    gaps = []
    for (start, end), (following, stop) in pairwise(columns):
        left, right = inked[:, start:end].any(axis=1), inked[:, following:stop].any(axis=1)
        # One space is within a cell if only the header, or only the data, goes on after it.
        within = following - end == 1 and not (right[0] and right[1:].any() and left[1:].any())
        if not within:
            gaps.append((end, following))
    return tuple(gaps)


@dataclass(frozen=True)
class _FixedWidth:
    gaps: tuple[tuple[int, int], ...]

    def __call__(self, line: str) -> str:
        """A line that does not keep to the columns stays whole, and is then cited as too short."""
        if not line.strip():
            return line
        text = line.rstrip().ljust(self.gaps[-1][1])
        cuts = [0]
        for start, stop in self.gaps:
            # A cell further down may be wider than those that showed the gap.
            spaces = [run.span() for run in re.finditer(" +", text[start:stop])]
            if not spaces:
                return line
            cuts.append(start + max(spaces, key=lambda span: span[1] - span[0])[0])
        return "\t".join(text[a:b].strip() for a, b in pairwise([*cuts, len(text)])) + "\n"
