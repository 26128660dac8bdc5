"""What a report is made of. The HTML and Markdown templates each know how to show these.

Every text is plain text, and only the templates escape it. A `style` is a class in report.css.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of text."""

    text: str
    style: str = ""


@dataclass(frozen=True)
class Bullets:
    """A list of texts."""

    items: Sequence[str]
    style: str = ""


@dataclass(frozen=True)
class Command:
    """A command for the reader to copy."""

    text: str


@dataclass(frozen=True)
class Cell:
    """`shade` runs from 0 to 1. `anchor` names a Section to link to."""

    text: str
    shade: float = 0.0
    marked: bool = False
    anchor: str = ""


@dataclass(frozen=True)
class Span:
    """A value and its range, as shares of a column's width. A bar grows from `origin`."""

    low: float
    value: float
    high: float
    origin: float | None = None


@dataclass(frozen=True)
class Row:
    """A row of a Table."""

    cells: Sequence[str | Cell]
    style: str = ""
    span: Span | None = None


@dataclass(frozen=True)
class Table:
    """`numeric` holds the positions of the columns that are set to the right."""

    header: Sequence[str]
    rows: Sequence[Row]
    numeric: Collection[int] = ()
    title: str = ""
    caption: str = ""
    style: str = ""
    folded: bool = False


def corner(down: str, across: str) -> str:
    """The first header of a Table whose rows and columns both have a name."""
    return f"{down}\N{NO-BREAK SPACE}↓ {across}\N{NO-BREAK SPACE}→"


@dataclass(frozen=True)
class Chart:
    """A drawing in SVG, with its title and caption."""

    file: str
    title: str
    caption: str
    svg: str


@dataclass(frozen=True)
class Node:
    """`answer` leads here from the parent. A node with children asks `text`; others predict it."""

    answer: str
    text: str
    detail: str
    children: Sequence[Node] = ()


@dataclass(frozen=True)
class Tree:
    """The top of a decision tree."""

    title: str
    caption: str
    root: Node


Block = Paragraph | Bullets | Command | Table | Chart | Tree


@dataclass(frozen=True)
class Section:
    """A heading, and the blocks under it."""

    title: str
    blocks: Sequence[Block]
    level: int = 2
    anchor: str = ""


@dataclass(frozen=True)
class Report:
    """All that a report shows, before it becomes HTML or Markdown."""

    title: str
    byline: str
    sections: Sequence[Section]

    @property
    def contents(self) -> list[Section]:
        """The sections that the table of contents lists."""
        return [section for section in self.sections if section.title and section.level == 2]

    @property
    def charts(self) -> list[Chart]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Chart)]
