"""Compiling the code of the trees, the booster and the network, which happens once on a machine."""

import subprocess
import sys
from collections.abc import Collection
from importlib import import_module
from pathlib import Path

from runner._models.base import Note
from runner._wording import listed

FOREST, BOOSTER = "algorithms._trees.compiling", "algorithms._boosting.compiling"
NETWORK = "algorithms._network.compiling"
_TITLES = {FOREST: "tree", BOOSTER: "boosting", NETWORK: "network"}
_ROOT = Path(__file__).parents[2]


def load_kernels(names: Collection[str], note: Note) -> None:
    """Load the kernels of these modules, and first compile those that are not on disk.

    numba compiles one function at a time, so each further module gets a process of its own.
    """
    modules = {name: import_module(name) for name in _TITLES if name in names}
    missing = [name for name, module in modules.items() if not module.is_compiled()]
    if missing:
        titles = listed([_TITLES[name] for name in missing])
        note(f"Compiling the {titles} code. This happens once on a machine and takes some seconds.")
    helpers = {name: _compile_elsewhere(name) for name in missing[1:]}
    try:
        for name, module in modules.items():
            if name in helpers:
                helpers[name].wait()  # if it failed, the next line does its work
            module.compile_kernels()
    finally:
        for helper in helpers.values():
            helper.kill()


def _compile_elsewhere(name: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-c", f"import {name}; {name}.compile_kernels()"]
    return subprocess.Popen(command, cwd=_ROOT, stderr=subprocess.DEVNULL)
