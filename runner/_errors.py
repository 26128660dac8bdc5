"""The errors a user can mend. Each message names the cause and the remedy."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class RunnerError(Exception):
    """A request that cannot be carried out. The command line prints it and exits 2."""


class ConfigError(RunnerError):
    """An argument, key or value is not valid."""


class DataError(RunnerError):
    """A data file cannot be read, or its content cannot be used as asked."""


class StorageError(RunnerError):
    """A Run, a saved model or the output folder cannot be read or written."""


class RunnerWarning(UserWarning):
    """What the command line would print as a warning."""


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence, with its leading space, naming the nearest choice; empty if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = get_close_matches(word.casefold(), by_folded, n=1, cutoff=cutoff)
    return f" Did you mean '{by_folded[near[0]]}'?" if near else ""


def stop_for(causes: Sequence[str]) -> None:
    """Raise one DataError with all these causes, so that one more command can settle them all."""
    if len(causes) > 1:
        numbered = " ".join(f"({number}) {cause}" for number, cause in enumerate(causes, 1))
        raise DataError(f"{len(causes)} things must be settled first. {numbered}")
    if causes:
        raise DataError(causes[0])
