"""Finding the class or function that a YAML names, also in the working folder."""

import os
import pkgutil
import sys
from importlib.util import find_spec
from typing import Any

from runner._errors import ConfigError

OPTIONAL_LIBRARIES = ("lightgbm", "xgboost", "catboost")  # each is an extra, and a shipped model


def resolve(path: str) -> Any:
    """Import and return what a dotted path names."""
    package = package_of(path)
    look_in_working_folder(package)
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:  # importing runs the module, which may raise anything
        raise ConfigError(f"Cannot import {path}: {why_not_imported(error)}") from error


def why_not_imported(error: Exception) -> str:
    """Return the reason for a failed import, with its remedy."""
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if missing in OPTIONAL_LIBRARIES:
        return f"{missing} is not installed. Run: pip install {missing}"
    return (
        f"{str(error).rstrip('.')}. Check its spelling, and install the package that holds it or "
        "put its file in the working folder."
    )


def look_in_working_folder(package: str) -> None:
    """`python -m` puts that folder on the path, but a command or a script elsewhere does not."""
    if package in OPTIONAL_LIBRARIES:  # these run without --trust, so no stray file stands in
        return
    if package.isidentifier() and package not in sys.modules and find_spec(package) is None:
        is_here = os.path.isfile(f"{package}.py") or os.path.isdir(package)
        if is_here and os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())


def package_of(path: str) -> str:
    """Return the top package of a dotted path."""
    return path.replace(":", ".").partition(".")[0]
