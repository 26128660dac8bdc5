"""Printing. Users' text is never read as markup or as control codes."""

import os
import re
import sys
from collections.abc import Collection, Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from runner._wording import shown, where  # noqa: F401

_WIDTH = 80
_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Terminal:
    """`out` takes the answer and `err` the rest. `reserved` keeps standard output for data."""

    def __init__(self, reserved: bool = False) -> None:
        self.err = _console(sys.stderr)
        self.out = self.err if reserved else _console(sys.stdout)

    def say(self, text: str = "", style: str = "", indent: str = "") -> None:
        _paragraph(self.out, indent, text, style)

    def note(self, text: str) -> None:
        _paragraph(self.err, "", text, "dim")

    def warn(self, text: str) -> None:
        _paragraph(self.err, "! ", text, "yellow")

    def check(self, text: str) -> None:
        """A warning that is part of the answer."""
        _paragraph(self.out, "! ", text, "yellow")

    def error(self, text: str) -> None:
        # Unbroken in a log, so that it can be searched for.
        if self.err.is_terminal:
            _paragraph(self.err, "", f"Error: {text}", "red")
        else:
            self.err.print(_text(f"Error: {text}"), soft_wrap=True)

    def address(self, label: str, text: str) -> None:
        """A path, link or command, unbroken so that it can be clicked or copied."""
        self.out.print(_text(f"{label:8}", "bold") + _text(text), soft_wrap=True)

    def line(self, text: str) -> None:
        """Unbroken, so that it can be searched for."""
        self.out.print(_text(text), soft_wrap=True)

    def addresses(self, label: str, lines: Sequence[str]) -> None:
        for place, line in enumerate(lines):
            self.address("" if place else label, line)

    def table(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        styles: Sequence[str] = (),
        right: Collection[int] = (),
        folded: int = 0,
    ) -> None:
        """`folded` is the column that gives way when the table is too wide."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for index, title in enumerate(header):
            table.add_column(
                _text(title),
                justify="right" if index in right else "left",
                overflow="fold",
                no_wrap=index != folded and all(len(row[index]) < 30 for row in rows),
            )
        for index, row in enumerate(rows):
            table.add_row(*map(_text, row), style=styles[index] if styles else "")
        self.out.print(table)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader that stops early, such as `head`, must not cost the sweep its Run."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def _console(stream: TextIO) -> Console:
    console = _Console(file=stream, markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDTH) if console.is_terminal else _WIDTH
    return console


def _text(text: str, style: str = "") -> Text:
    return Text(_CONTROL_CODES.sub(lambda code: repr(code[0])[1:-1], text), style=style)


def _paragraph(console: Console, lead: str, text: str, style: str) -> None:
    lines = _text(text, style).wrap(console, console.width - len(lead), overflow="fold")
    for index, line in enumerate(lines):
        line.rstrip()
        console.print(Text(" " * len(lead) if index else lead, style) + line, soft_wrap=True)
