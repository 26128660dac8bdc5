"""The tree kernels' vectors: eight 64-bit integers, floats or truth values, called *lanes*.

Their operators and `where` are those of all vectors. What is added here widens small integers as
it loads them, reads scattered cells, and reduces the lanes to one number.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from algorithms._kernels.vectors import Vector, as_vector

WIDTH = 8
Lanes = Any

_WHOLES, _REALS, _TRUTHS = (
    Vector(own, WIDTH) for own in (types.int64, types.float64, types.boolean)
)
_POSITION = ir.IntType(32)
# For each byte, the positions of its set bits and then those of the others.
_ORDERS = cgutils.make_bytearray(
    bytes(i for bits in range(256) for i in sorted(range(WIDTH), key=lambda i: ~bits >> i & 1))
)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    lanes = _REALS if isinstance(number, types.Float) else _WHOLES

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return as_vector(context, builder, arguments[0], number, lanes)

    return lanes(number), emit


def _count_from(typing: Any, first: Any) -> Any:
    """`first`, `first + 1` and so on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = as_vector(context, builder, arguments[0], types.int64, _WHOLES)
        return builder.add(start, start.type(list(range(WIDTH))))

    return _WHOLES(types.int64), emit


def _held(array: Any) -> Any:
    """The lanes that hold an array's floats, 64-bit integers or smaller unsigned ones."""
    return _REALS if array.dtype == types.float64 else _WHOLES


def _cells(context: Any, array: Any) -> Any:
    return ir.VectorType(context.get_data_type(array.dtype), WIDTH)


def _load(typing: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + WIDTH]`, which must exist."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, cells = _address(context, builder, array, *arguments), _cells(context, array)
        loaded = builder.load(builder.bitcast(address, cells.as_pointer()), align=1)
        return builder.zext(loaded, context.get_value_type(_held(array)))

    return _held(array)(array, types.int64), emit


def _write(context: Any, builder: Any, kind: Any, array: Any, start: Any, cells: Any) -> Any:
    address = _address(context, builder, kind, array, start)
    builder.store(cells, builder.bitcast(address, cells.type.as_pointer()), align=1)
    return context.get_dummy_value()


def _store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write to `array.flat[start : start + WIDTH]`, which must exist."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cells = builder.trunc(arguments[2], _cells(context, array))
        return _write(context, builder, array, arguments[0], arguments[1], cells)

    return types.none(array, types.int64, _held(array)), emit


def _store_chosen(typing: Any, array: Any, start: Any, lanes: Any, bits: Any) -> Any:
    """`store`, with the lanes whose bits are set first, in their order."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = cgutils.global_constant(builder.module, builder.module.get_unique_name(), _ORDERS)
        orders = builder.bitcast(table, ir.VectorType(ir.IntType(8), WIDTH).as_pointer())
        order = builder.load(builder.gep(orders, [arguments[3]]), align=1)
        order = builder.zext(order, ir.VectorType(_POSITION, WIDTH))
        moved = cells = builder.trunc(arguments[2], _cells(context, array))
        for lane in map(_POSITION, range(WIDTH)):
            cell = builder.extract_element(cells, builder.extract_element(order, lane))
            moved = builder.insert_element(moved, cell, lane)
        return _write(context, builder, array, arguments[0], arguments[1], moved)

    return types.none(array, types.int64, _held(array), types.int64), emit


def _collect(context: Any, builder: Any, array: Any, addresses: list[Any]) -> Any:
    cells = _cells(context, array)(ir.Undefined)
    for lane, address in enumerate(addresses):
        cells = builder.insert_element(cells, builder.load(address), _POSITION(lane))
    return builder.zext(cells, context.get_value_type(_held(array)))


def _pick(typing: Any, array: Any, start: Any, offsets: Any) -> Any:
    """`array.flat[start + offsets]`. It is quick in a loop where only `start` changes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base = _address(context, builder, array, *arguments[:2])
        steps = [builder.extract_element(arguments[2], _POSITION(lane)) for lane in range(WIDTH)]
        return _collect(context, builder, array, [builder.gep(base, [step]) for step in steps])

    return _held(array)(array, types.int64, _WHOLES), emit


def _gather(typing: Any, column: Any, rows: Any, start: Any) -> Any:
    """`column[rows[start : start + WIDTH]]`. The memory after the end of `rows` must hold rows."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cells = context.make_array(column)(context, builder, arguments[0])
        first, addresses = _address(context, builder, rows, *arguments[1:]), []
        for lane in map(_POSITION, range(WIDTH)):
            row = builder.zext(builder.load(builder.gep(first, [lane])), ir.IntType(64))
            addresses.append(cgutils.get_item_pointer(context, builder, column, cells, [row]))
        return _collect(context, builder, column, addresses)

    return _held(column)(column, rows, types.int64), emit


def _choose_real(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`where` for single floats, which is never compiled to a jump."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sides = [builder.bitcast(side, ir.IntType(64)) for side in arguments[1:]]
        chosen = builder.select(arguments[0], *sides)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return builder.bitcast(chosen, ir.DoubleType())

    return types.float64(types.boolean, types.float64, types.float64), emit


def _truncate(typing: Any, reals: Any) -> Any:
    """Floats as integers, rounded toward zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fptosi(arguments[0], context.get_value_type(_WHOLES))

    return _WHOLES(_REALS), emit


def _as_bits(typing: Any, truths: Any) -> Any:
    """An integer with a bit for each lane, the lowest for the first."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(_TRUTHS), emit


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def reduce_lanes(typing: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            (vector,) = arguments
            for distance in 4, 2, 1:
                partners = ir.VectorType(_POSITION, WIDTH)([i ^ distance for i in range(WIDTH)])
                vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
            return builder.extract_element(vector, _POSITION(0))

        return lanes.dtype(lanes), emit

    return intrinsic(reduce_lanes)


def _extreme(sign: str) -> Any:
    def combine(builder: Any, one: Any, other: Any) -> Any:
        compare = (
            builder.fcmp_ordered if one.type.element == ir.DoubleType() else builder.icmp_signed
        )
        return builder.select(compare(sign, one, other), one, other)

    return _reduction(combine)


spread: Any = intrinsic(_spread)
count_from: Any = intrinsic(_count_from)
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
store_chosen: Any = intrinsic(_store_chosen)
pick: Any = intrinsic(_pick)
gather: Any = intrinsic(_gather)
choose_real: Any = intrinsic(_choose_real)
truncate: Any = intrinsic(_truncate)
as_bits: Any = intrinsic(_as_bits)
total = _reduction(lambda builder, one, other: builder.add(one, other))  # of integers
least, greatest = _extreme("<"), _extreme(">")
