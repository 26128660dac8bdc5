"""A declarative experiment runner for tabular machine learning. See docs/python-api.md."""

from typing import TYPE_CHECKING, Any

from runner._errors import ConfigError, DataError, RunnerError, RunnerWarning, StorageError
from runner._shared_name import share_name
from runner._version import __version__

if TYPE_CHECKING:
    from runner._api.run import Run, load, run

__all__ = [
    "ConfigError",
    "DataError",
    "Run",
    "RunnerError",
    "RunnerWarning",
    "StorageError",
    "__version__",
    "load",
    "run",
]

share_name()


def __getattr__(name: str) -> Any:
    # On first use, so that `--help` need not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module 'runner' has no attribute '{name}'")
    from runner._api import run

    return getattr(run, name)


def __dir__() -> list[str]:
    return __all__
