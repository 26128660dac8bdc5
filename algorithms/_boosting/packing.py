"""A row's gradient, Hessian and count as one word, so that a histogram needs one addition a cell.

From the top, a word holds the count, the gradient (signed) and the Hessian; the last two have
`field_bits` each. A tree's scales make the sums over all rows just fit. Rounding is dithered, which
keeps those sums unbiased however few units a row has. Among very many rows the count may wrap
round: see `scans.split_gains`.
"""

from typing import Any

import numpy as np

from algorithms._boosting.layout import ROW_LANES, Rows, Rules
from algorithms._boosting.losses import curvature
from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._kernels.randomness import derive
from algorithms._kernels.vectors import (
    convert,
    floor,
    full,
    load,
    reinterpret,
    store,
    sum_lanes,
    where,
)

LEAST_HESSIAN = 1e-3  # of a leaf
_FILL = 0.9  # of a field; the rest is room for rounding up
_LANE_NUMBERS = np.arange(ROW_LANES, dtype=np.uint32)


def count_bits(n_rows: int, min_leaf: int) -> int:
    """An even number of bits that counts all rows or, if they are many, far more than a leaf's."""
    bits = max(4, min(n_rows.bit_length(), max(16, min_leaf.bit_length() + 8)))
    return min(bits + bits % 2, 30)


@step
def field_bits(rules: Rules) -> int:
    """Return how many bits of a word the gradient has, and so the Hessian."""
    return (64 - rules.count_bits) >> 1


@step
def gradient_of(word: Any, bits: int) -> Any:
    """Return the gradient in a packed word."""
    return (word << (64 - 2 * bits)) >> (64 - bits)


@step
def hessian_of(word: Any, bits: int) -> Any:
    """Return the Hessian in a packed word."""
    return word & ((1 << bits) - 1)


@step
def count_of(word: Any, bits: int) -> Any:
    """Return the count of rows in a packed word."""
    # A negative gradient has borrowed 1 from the count.
    return ((word + (1 << (2 * bits - 1))) >> (2 * bits)) & ((1 << (64 - 2 * bits)) - 1)


@step
def unpack_lanes(words: Any, bits: int) -> tuple[Any, Any, Any]:
    """The counts, gradients and Hessians as int32, worked out on the words' halves."""
    low, high = convert(words, np.uint32), convert(words >> 32, np.uint32)
    top = (high << (64 - 2 * bits)) | ((low >> bits) << (32 - bits))
    count = (high + (1 << (2 * bits - 33))) >> (2 * bits - 32)
    hessian = reinterpret(low & ((1 << bits) - 1), np.int32)
    return reinterpret(count, np.int32), reinterpret(top, np.int32) >> (32 - bits), hessian


@step
def set_scales(block_sums: np.ndarray, output: int, bits: int, scales: np.ndarray) -> None:
    """Choose the factors that turn gradients and Hessians into integers whose sums fit."""
    gradients = hessians = 0.0
    for block in range(len(block_sums)):
        gradients += block_sums[block, 1 + output, 0]
        hessians += block_sums[block, 1 + output, 1]
    scales[0] = _FILL * (1 << (bits - 1)) / max(gradients, 1e-20)
    scales[1] = _FILL * (1 << bits) / max(hessians, LEAST_HESSIAN)


@step
def pack_sample(
    rows: Rows,
    rules: Rules,
    tree: int,
    scales: np.ndarray,
    start: int,
    stop: int,
    words: np.ndarray,
    order: np.ndarray,
) -> tuple[int, int]:
    """List the tree's sample in `order[start:]`; return where it ends, and the sum of its words."""
    n_outputs, stride = rows.scores.shape
    bits, first = field_bits(rules), tree % n_outputs * stride
    dither_key, sample_key = derive(0, tree), derive(derive(rules.seed, tree), 0)
    gradient_scale, hessian_scale = scales[0], scales[1]
    total = full(ROW_LANES, 0, np.int64)
    for row in range(start, stop, ROW_LANES):
        numbers = load(_LANE_NUMBERS, 0, ROW_LANES) + row
        weight = load(rows.weight, row, ROW_LANES)
        if rules.subsample < 1:
            weight = where(_uniform(numbers, sample_key) < rules.subsample, weight, 0)
        residual = load(rows.residuals, first + row, ROW_LANES)
        dither = _uniform(numbers, dither_key)
        gradient = floor(weight * residual * gradient_scale + dither)
        hessian = floor(
            weight * curvature(rows, rules.loss, row, residual) * hessian_scale + dither
        )
        word = convert(convert(gradient, np.int32), np.int64) << bits
        word += convert(convert(hessian, np.int32), np.int64) + (1 << (2 * bits))
        word = where(weight > 0, word, 0)
        store(words, row, word)
        total += word
    end = start
    for row in range(unsigned(start), unsigned(stop)):
        plain_loop()
        order[unsigned(end)] = row
        end += words[row] != 0
    return signed(end), sum_lanes(total)


@step
def _uniform(numbers: Any, key: int) -> Any:
    """A number from [0, 1) for each row number and key."""
    bits = (numbers + key) * 0x9E3779B1
    bits = ((bits ^ (bits >> 16)) + (key >> 32)) * 0x85EBCA6B
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35
    return convert(convert(bits >> 8, np.int32), np.float32) * 2.0**-24
