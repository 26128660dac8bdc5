"""How the threads of one fit hand work to each other without leaving compiled code.

The leader writes a task to `signals[0]` and marks each shard's row as POSTED. A helper takes its
own shard. The leader takes every shard that nobody has taken, so a helper that is slow to start, or
has lost its processor, delays nothing that it has not begun.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from algorithms._kernels.jit import step

# The columns of `signals[0]`, and those of a shard's row.
TASK, FIRST, SECOND, THIRD, FOURTH, DISMISSED = range(6)
POSTED, UNFINISHED, ANSWER = range(3)


def _cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, signature.args[0], array, arguments[1:3])


def _read(typing: Any, signals: Any, row: Any, column: Any) -> Any:
    """A signal, after which all that its writer did before is visible."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_cell(context, builder, signature, arguments), "acquire", 8)

    return types.int64(signals, types.intp, types.intp), emit


def _exchange(typing: Any, signals: Any, row: Any, column: Any, value: Any) -> Any:
    """Set a signal and return what it was, in one indivisible step."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = _cell(context, builder, signature, arguments)
        return builder.atomic_rmw("xchg", cell, arguments[3], "acq_rel")

    return types.int64(signals, types.intp, types.intp, types.int64), emit


read: Any = intrinsic(_read)
exchange: Any = intrinsic(_exchange)


@step
def post(signals: np.ndarray, task: int, first: int, second: int, third: int, fourth: int) -> None:
    """Offer a task, with its four arguments, for every shard."""
    signals[0, TASK], signals[0, FIRST] = task, first
    signals[0, SECOND], signals[0, THIRD], signals[0, FOURTH] = second, third, fourth
    for row in range(len(signals) - 1, 0, -1):
        signals[row, UNFINISHED] = 1
        exchange(signals, row, POSTED, 1)


@step
def take(signals: np.ndarray, shard: int) -> bool:
    """Claim a shard's task, and return whether it was still on offer."""
    return read(signals, 1 + shard, POSTED) == 1 and exchange(signals, 1 + shard, POSTED, 0) == 1


@step
def finish(signals: np.ndarray, shard: int, answer: int) -> None:
    """Report that a shard's task is done, with its answer."""
    signals[1 + shard, ANSWER] = answer
    exchange(signals, 1 + shard, UNFINISHED, 0)


@step
def collect(signals: np.ndarray) -> int:
    """Wait for every shard, and return the sum of their answers."""
    total = 0
    for row in range(1, len(signals)):
        while read(signals, row, UNFINISHED):
            pass
        total += signals[row, ANSWER]
    return total


@step
def await_task(signals: np.ndarray, shard: int, patience: int) -> bool:
    """Whether a task came before the helper was dismissed, or had looked `patience` times."""
    for _ in range(patience):
        if read(signals, 1 + shard, POSTED):
            return True
        if read(signals, 0, DISMISSED):
            break
    return False
