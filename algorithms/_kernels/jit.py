"""How the kernels are compiled and cached.

A *kernel* is called from Python, releases the GIL and is cached on disk. A *step* is called only
from compiled code and is inlined there. Neither allocates: Python hands them every array, which
lets numba leave out reference counting. Callers keep to one set of argument types per kernel, so
that each is compiled once. A kernel calls only steps of its own package and of this one.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding
from numba.extending import register_jitable

from algorithms._kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for compiled code. An unsigned index spares numba's test for a negative one.
signed: Any = np.int64
unsigned: Any = np.uint64

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _build_digest(package: Path) -> str:
    """Covers all that the machine code depends on; numba alone watches only the kernel's file."""
    machine = binding.get_process_triple(), binding.get_host_cpu_name()
    digest = hashlib.sha256(repr((sys.version, numba.__version__, machine)).encode())
    for source in sorted([*Path(__file__).parent.glob("*.py"), *package.glob("*.py")]):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    # numba names the cache files after the function, so another build never finds them.
    function.__qualname__ += f"_{_build_digest(Path(function.__code__.co_filename).parent)}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        compiled._cache = KernelCache(function)  # as `cache=True` does with numba's own class
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a function that only compiled code calls, inlined there."""
    # Unlike njit, this does not compile another copy for each constant that a caller passes.
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def routine(function: Function) -> Function:
    """A step that is too long to inline at each of its calls."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def is_ready(compiled: Any) -> bool:
    """Whether a kernel is in memory or on disk."""
    if compiled.signatures:
        return True
    folder = compiled.stats.cache_path
    return folder is not None and any(Path(folder).glob(f"*.{compiled.__qualname__}-*.nbc"))


def read_only(array: Any, dtype: Any) -> np.ndarray:
    """A C-ordered, read-only view: to numba, a writable array is another type."""
    view = np.asarray(array, dtype, order="C")
    view = view.view() if view.flags.aligned else view.copy()
    view.flags.writeable = False
    return view
