"""The format number and the consistency checks of a stored Schema or Preprocessor."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from runner._errors import StorageError


@contextmanager
def restoring(stored: Any, newest: int, what: str) -> Iterator[None]:
    """Refuse a format after `newest`, and turn a ValueError into a message about damage."""
    try:
        version = stored.get("format") if isinstance(stored, dict) else None
        expect(type(version) is int and version >= 1, "format is not a version")
        if stored["format"] > newest:
            raise StorageError(
                f"The stored {what} has format {version}, and this release reads up to "
                f"{newest}. Upgrade tabular-runner to open it."
            )
        yield
    except (ValueError, OverflowError, LookupError, TypeError) as error:
        raise StorageError(
            f"The stored {what} is damaged: {error}. Restore the model from a copy, or run the "
            "sweep again."
        ) from error


def expect(holds: object, otherwise: str) -> None:
    """Raise ValueError with this text unless the condition holds."""
    if not holds:
        raise ValueError(otherwise)
