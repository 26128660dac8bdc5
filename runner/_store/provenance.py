"""What a Run was made with."""

import platform
import subprocess
import sys
from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from runner._digest import code_digest
from runner._models.base import Model
from runner._version import __version__

_PACKAGES = ("numpy", "scipy", "pandas", "pyarrow", "numba", "scikit-learn", "hydra-core", "mlflow")


def provenance(models: Iterable[Model]) -> dict[str, Any]:
    """Return the versions of the code and the packages that a Run is made with."""
    classes = {path: found for model in models for path, found in model.classes().items()}
    return {
        "version": __version__,
        "code": code_digest(),
        "git": _git(Path.cwd()),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
        "packages": {name: installed_version(name) for name in _PACKAGES},
        "classes": classes,
    }


def installed_version(name: str) -> str | None:
    """Return a package's version, or None if it is not installed."""
    if loaded := getattr(sys.modules.get(name), "__version__", None):
        return str(loaded)
    try:
        return version(name)
    except PackageNotFoundError:
        return None


def _git(folder: Path) -> dict[str, Any] | None:
    """The state of the repository that the sweep was started in, if there is one."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    lines = done.stdout.splitlines()
    commit = lines[0].split()[-1].decode()
    dirty = any(not line.startswith(b"#") for line in lines)
    return {"commit": None if commit == "(initial)" else commit, "dirty": dirty}
