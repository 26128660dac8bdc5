"""Three things that the kernels must tell the compiler, and that Python has no words for.

They are portable LLVM, can be called only from compiled code, and change speed alone.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _choose(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false` for integers, never compiled to a jump.

    For conditions that depend on the data, which the processor would often guess wrongly.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), emit


def _count_bits(typing: Any, word: Any) -> Any:
    """How many of the 64 bits are set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


def _plain_loop(typing: Any) -> Any:
    """Keep the enclosing loop from being vectorised or unrolled. It adds no machine code.

    For loops that are mostly short, or that read scattered addresses: both changes slow them down.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.fence("acquire", "singlethread")  # LLVM does not vectorise a fence,
        marker = ir.FunctionType(ir.VoidType(), [])  # and does not unroll a convergent call.
        nothing = builder.module.declare_intrinsic("llvm.sideeffect", fnty=marker)
        builder.call(nothing, [], attrs=("convergent",))
        return context.get_dummy_value()

    return types.none(), emit


choose: Any = intrinsic(_choose)
count_bits: Any = intrinsic(_count_bits)
plain_loop: Any = intrinsic(_plain_loop)
