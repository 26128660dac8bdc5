"""Asking whether the network's kernel is compiled, and compiling it ahead of a fit."""

import numpy as np

from algorithms._kernels.jit import is_ready
from algorithms._network.gradient import activate

KERNELS = (activate,)


def is_compiled() -> bool:
    """False when the next fit will have to compile."""
    return is_ready(activate)


def compile_kernels() -> None:
    """Compile the kernel, or load it from the cache, by using it on one unit."""
    hidden, mask, slopes = np.ones((3, 1, 1), np.float32)
    activate(hidden, np.zeros(1, np.float32), mask, slopes)
