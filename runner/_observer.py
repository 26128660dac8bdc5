"""How a sweep tells whoever started it what is going on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runner._store.record import RunRecord


class Observer:
    """Says nothing. The command line's subclass prints."""

    def understood(self, description: Sequence[str]) -> None:
        """What was made of a Problem's data, before any fit."""

    def note(self, text: str) -> None:
        """Why the user is kept waiting."""

    def warn(self, text: str) -> None:
        """Something that the user should know, with its remedy."""

    def found(self, text: str) -> None:
        """A part of the answer that comes after the scores."""

    def working(self, doing: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
        """Gives a function to call with each number of steps that is done."""
        return nullcontext(lambda count: None)

    def searching(self, status: Callable[[], str]) -> AbstractContextManager[Callable[[], None]]:
        """Shows a Search's `status`. It gives a function to call whenever a Job is done."""
        return nullcontext(lambda: None)

    def scored(self, run: RunRecord) -> None:
        """The scores are safe on disk. The saved model and the report are still to come."""
