"""Showing how far a long step has come: a bar on a terminal, plain lines in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress as bars
from rich.live import Live
from rich.text import Text

from runner._cli.terminal import Terminal

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def progress(terminal: Terminal, doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each number of steps that is done."""
    if not terminal.err.is_terminal:
        yield _Lines(terminal, doing, total).advance
        return
    with bars.Progress(
        bars.TextColumn(doing),
        bars.BarColumn(bar_width=30),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(compact=True),
        bars.TextColumn("left"),
        console=terminal.err,
        transient=True,
        refresh_per_second=5,
        speed_estimate_period=600,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda count: bar.advance(task, count)


@contextmanager
def search_progress(terminal: Terminal, status: Callable[[], str]) -> Iterator[Callable[[], None]]:
    """Keep a Search's status in view. Yield a function to call whenever a Job is done."""
    if terminal.err.is_terminal:
        with Live(
            console=terminal.err,
            transient=True,
            redirect_stdout=False,
            get_renderable=lambda: Text(f"Searching: {status()}"),
        ):
            yield lambda: None
        return
    due = time.monotonic() + 1

    def refresh() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            terminal.note(f"Searching: {status()}")

    yield refresh


class _Lines:
    def __init__(self, terminal: Terminal, doing: str, total: int) -> None:
        self.terminal, self.doing, self.total, self.done = terminal, doing, total, 0
        self.started = self.printed = time.monotonic()
        terminal.note(f"{doing}: 0/{total:,}")

    def advance(self, count: int) -> None:
        self.done += count
        now = time.monotonic()
        if now - self.printed >= _SECONDS_BETWEEN_LINES and 0 < self.done < self.total:
            self.printed = now
            left = timedelta(seconds=round((now - self.started) * (self.total / self.done - 1)))
            self.terminal.note(f"{self.doing}: {self.done:,}/{self.total:,}, {left} left")
