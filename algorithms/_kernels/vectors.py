"""Short vectors of numbers for compiled code, as portable LLVM.

A vector has a type and a fixed number of *lanes*. Python's operators work lane by lane, and a
number beside a vector takes the vector's type, but integers beside floats become floats. A
comparison gives a mask. Nothing is reordered or fused, so every processor computes the same bits,
whatever the width of its registers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Vector(types.Type):
    """numba's type for so many lanes of a dtype."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _common_vector(*kinds: Any) -> Any:
    """The type in which these vectors and numbers meet; None if all are numbers."""
    vectors = [kind for kind in kinds if isinstance(kind, Vector)]
    floats = [vector for vector in vectors if isinstance(vector.dtype, types.Float)]
    if vectors and not floats and types.float64 in kinds:
        return Vector(types.float64, vectors[0].lanes)
    return next(iter(floats or vectors), None)


def as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """Emit a number or a vector of type `kind` as one of type `vector`."""
    if isinstance(kind, Vector):
        if kind == vector:
            return value
        assert isinstance(kind.dtype, types.Integer), f"{kind} beside {vector}"
        return builder.sitofp(value, context.get_value_type(vector))
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    number = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), vector.lanes), None)
    return builder.shuffle_vector(first, empty, zeros)


def _by_type(dtype: Any, floats: str, signed: str, unsigned: str) -> str:
    if isinstance(dtype, types.Float):
        return floats
    return signed if getattr(dtype, "signed", False) else unsigned


def _define(operation: Callable[..., Any], instructions: tuple[str, ...], sign: str = "") -> None:
    """Give an operator its instruction for each kind of number; a comparison also has a sign."""

    def result(left: Any, right: Any) -> Any:
        vector = _common_vector(left, right)
        return Vector(types.boolean, vector.lanes) if vector and sign else vector

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _common_vector(*signature.args)
        pairs = zip(arguments, signature.args, strict=True)
        operands = [as_vector(context, builder, *pair, vector) for pair in pairs]
        instruction = getattr(builder, _by_type(vector.dtype, *instructions))
        return instruction(sign, *operands) if sign else instruction(*operands)

    type_callable(operation)(lambda context: result)
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *kinds)(emit)


for _name, _instructions in {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "truediv": ("fdiv", "", ""),
    "and": ("", "and_", "and_"),
    "or": ("", "or_", "or_"),
    "xor": ("", "xor", "xor"),
    "lshift": ("", "shl", "shl"),
    "rshift": ("", "ashr", "lshr"),
}.items():
    _define(getattr(operator, f"__{_name}__"), _instructions)
    _define(getattr(operator, f"__i{_name}__"), _instructions)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), ("fcmp_ordered", "icmp_signed", "icmp_unsigned"), _sign)
_define(operator.ne, ("fcmp_unordered", "icmp_signed", "icmp_unsigned"), "!=")  # NaN != NaN


def _instruction(typing: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(typing)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Vector) -> Any:
    """Of the second argument's position in the first, a C-ordered array taken as flat."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    position = context.cast(builder, arguments[1], signature.args[1], types.intp)
    pointer = context.get_value_type(vector).as_pointer()
    return builder.bitcast(builder.gep(array.data, [position]), pointer)


@_instruction
def load(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`array.flat[start : start + lanes]`."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, vector), align=1)

    return vector(array, start, lanes), emit


@_instruction
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """`array.flat[start : start + lanes] = vector`."""
    assert array.dtype == vector.dtype

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector), 1)
        return context.get_dummy_value()

    return types.none(array, start, vector), emit


@_instruction
def full(typing: Any, lanes: Any, number: Any, dtype: Any) -> Any:
    """A vector with the number in every lane."""
    vector = Vector(dtype.instance_type, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return as_vector(context, builder, arguments[1], number, vector)

    return vector(lanes, number, dtype), emit


@_instruction
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """`vector.astype(dtype)`. Integers that meet floats are signed."""
    old, new = vector.dtype, dtype.instance_type
    if isinstance(old, types.Float) != isinstance(new, types.Float):
        name = _by_type(old, "fptosi", "sitofp", "")
    elif new.bitwidth < old.bitwidth:
        name = _by_type(old, "fptrunc", "trunc", "trunc")
    else:
        name = _by_type(old, "fpext", "sext", "zext")
    return Vector(new, vector.lanes)(vector, dtype), _cast(name)


@_instruction
def reinterpret(typing: Any, vector: Any, dtype: Any) -> Any:
    """`vector.view(dtype)`, for a type of the same size."""
    return Vector(dtype.instance_type, vector.lanes)(vector, dtype), _cast("bitcast")


def _cast(name: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, name)(arguments[0], context.get_value_type(signature.return_type))

    return emit


@_instruction
def where(typing: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """As `numpy.where`. Two numbers give a vector of 64-bit integers or floats."""
    vector = _common_vector(if_true, if_false) or _common_vector(
        Vector(types.int64, mask.lanes), if_true, if_false
    )

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments[1:], signature.args[1:], strict=True)
        choices = [as_vector(context, builder, *pair, vector) for pair in pairs]
        return builder.select(arguments[0], *choices)

    return vector(mask, if_true, if_false), emit


@_instruction
def floor(typing: Any, vector: Any) -> Any:
    """Each lane rounded down."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.floor.v{vector.lanes}f{vector.dtype.bitwidth}"
        shape = ir.FunctionType(arguments[0].type, [arguments[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)

    return vector(vector), emit


@_instruction
def any_lane(typing: Any, mask: Any) -> Any:
    """Whether the mask holds in some lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = ir.IntType(mask.lanes)
        return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], bits), bits(0))

    return types.boolean(mask), emit


@_instruction
def in_lane(typing: Any, vector: Any, lane: Any) -> Any:
    """`vector[lane]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return vector.dtype(vector, types.intp), emit


@_instruction
def sum_lanes(typing: Any, vector: Any) -> Any:
    """The lanes added from first to last."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        add = getattr(builder, _by_type(vector.dtype, "fadd", "add", "add"))
        total = builder.extract_element(arguments[0], ir.IntType(32)(0))
        for lane in range(1, vector.lanes):
            total = add(total, builder.extract_element(arguments[0], ir.IntType(32)(lane)))
        return total

    return vector.dtype(vector), emit
