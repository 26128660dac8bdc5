"""Dividing a leaf's rows, and summing their words into a histogram."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from algorithms._boosting.layout import HEIGHT, LANES, OFFSET, WIDTH, Table
from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._kernels.vectors import full, in_lane, load, store

_CHUNK = 2048  # rows that stay in the cache while one group after another is summed
_AHEAD = 24


def _prefetch(typing: Any, array: Any, position: Any) -> Any:
    """Start to bring `array.flat[position]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.none(array, types.intp), emit


prefetch: Any = intrinsic(_prefetch)


@step
def partition(column: np.ndarray, sides: np.ndarray, rows: np.ndarray, out: np.ndarray) -> int:
    """Write the left rows from the start of `out`, the right from its end; count the left."""
    left, right = 0, rows.size - 1
    for i in range(rows.size):
        plain_loop()
        row = rows[i]
        goes_right = signed(sides[column[row]])
        out[unsigned(left)] = out[unsigned(right)] = row
        left, right = left + 1 - goes_right, right - goes_right
    return left


@step
def add_rows(table: Table, words: np.ndarray, rows: np.ndarray, histogram: np.ndarray) -> None:
    """Add these rows' packed words to a histogram."""
    dense, stride = table.dense, table.dense.shape[1]
    for start in range(0, rows.size, _CHUNK):
        stop = min(start + _CHUNK, rows.size)
        for group in range(stride // LANES):
            cells, width = histogram[table.groups[group, OFFSET] :], table.groups[group, WIDTH]
            first = group * LANES
            for i in range(start, stop):
                plain_loop()
                if group == 0:
                    later = signed(rows[unsigned(min(i + _AHEAD, rows.size - 1))])
                    prefetch(dense, later * stride)
                    prefetch(words, later)
                row = rows[unsigned(i)]
                word = words[row]
                for lane in range(LANES):
                    if lane == width:
                        break
                    cells[unsigned(signed(dense[row, unsigned(first + lane)]) * LANES + lane)] += (
                        word
                    )
    if table.sparse_start.size:
        for row in rows:
            word = words[row]
            for i in range(table.sparse_start[row], table.sparse_start[unsigned(row + 1)]):
                plain_loop()
                histogram[table.sparse_cells[unsigned(i)]] += word


@step
def gather_group(
    table: Table, group: int, partial: np.ndarray, total: int, histogram: np.ndarray
) -> None:
    """Move a group's cells from the shards' histograms to that of a leaf whose sum is `total`."""
    start = table.groups[group, OFFSET]
    listed = zeros = full(LANES, 0, np.int64)
    for cell in range(start, start + table.groups[group, HEIGHT] * LANES, LANES):
        sums = load(partial, cell, LANES)
        store(partial, cell, zeros)
        for shard in range(1, len(partial)):
            plain_loop()
            sums += load(partial, shard * partial.shape[1] + cell, LANES)
            store(partial, shard * partial.shape[1] + cell, zeros)
        store(histogram, cell, sums)
        listed += sums
    if group * LANES >= table.dense.shape[1]:
        for lane in range(table.groups[group, WIDTH]):
            mode = table.lane_mode[group * LANES + lane]
            histogram[start + mode * LANES + lane] = total - in_lane(listed, lane)


@step
def subtract(whole: np.ndarray, part: np.ndarray, start: int, height: int) -> None:
    """Turn a parent's histogram into one child's, by taking away the other's."""
    for cell in range(start, start + height * LANES, LANES):
        store(whole, cell, load(whole, cell, LANES) - load(part, cell, LANES))
