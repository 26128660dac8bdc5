"""The losses and their derivatives, for `ROW_LANES` rows at once.

The gradient is the residual times the row's weight. For each block, `block_sums[block, 0]` holds
the weighted loss of its training rows and of its validation rows, and `block_sums[block, 1 + k]`
the training rows' absolute gradients and Hessians for output k.
"""

from typing import Any

import numpy as np

from algorithms._boosting.layout import (
    BLOCK,
    GIVEN,
    LOGISTIC,
    ROW_LANES,
    SOFTMAX,
    SQUARED,
    TWEEDIE,
    Rows,
)
from algorithms._kernels.jit import step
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

_LN2 = float(np.log(2))


@step
def curvature(rows: Rows, loss: int, row: int, residual: Any) -> Any:
    """The Hessian of a row of weight 1. A class's p * (1 - p) follows from its residual."""
    if loss == SQUARED:
        return full(ROW_LANES, 1, np.float32)
    if loss in (TWEEDIE, GIVEN):
        return load(rows.hessians, row, ROW_LANES)
    n_outputs = len(rows.scores)
    size = where(residual < 0, 0 - residual, residual)
    # All classes step at once, so each takes a shorter step (Friedman's factor).
    return size * (1 - size) * (n_outputs / (n_outputs - 1) if n_outputs > 1 else 1.0)


@step
def update_residuals(rows: Rows, loss: int, power: float, start: int, stop: int) -> None:
    """Bring `residuals` and `block_sums` up to date with the scores."""
    n_outputs, stride = rows.scores.shape
    for first in range(start, stop, BLOCK):
        last, sums = min(first + BLOCK, stop), rows.block_sums[first // BLOCK]
        training = validation = full(ROW_LANES, 0, np.float32)
        for row in range(first, last, ROW_LANES):
            target, weight = load(rows.target, row, ROW_LANES), load(rows.weight, row, ROW_LANES)
            if loss == SOFTMAX:
                losses = _softmax(rows.scores, rows.residuals, row, target)
            elif loss == LOGISTIC:
                losses = _logistic(rows.scores, rows.residuals, row, target)
            elif loss == TWEEDIE:
                losses = _tweedie(rows, power, row, target)
            elif loss == GIVEN:
                break
            else:
                exact = load(rows.scores, row, ROW_LANES) - convert(target, np.float64)
                residual = convert(exact, np.float32)
                store(rows.residuals, row, residual)
                losses = residual * residual
            training += where(weight > 0, weight * losses, 0)
            validation -= where(weight < 0, weight * losses, 0)
        sums[0, 0], sums[0, 1] = sum_lanes(training), sum_lanes(validation)
        for output in range(n_outputs):
            gradients = hessians = full(ROW_LANES, 0, np.float32)
            for row in range(first, last, ROW_LANES):
                weight = load(rows.weight, row, ROW_LANES)
                weight = where(weight > 0, weight, 0)
                residual = load(rows.residuals, output * stride + row, ROW_LANES)
                gradients += weight * where(residual < 0, 0 - residual, residual)
                hessians += weight * curvature(rows, loss, row, residual)
            sums[1 + output, 0], sums[1 + output, 1] = sum_lanes(gradients), sum_lanes(hessians)


@step
def _logistic(scores: np.ndarray, residuals: np.ndarray, row: int, target: Any) -> Any:
    sign = 1 - 2 * target
    against = sign * convert(load(scores, row, ROW_LANES), np.float32)  # the wrong class's log-odds
    small = _exp(where(against > 0, 0 - against, against))
    store(residuals, row, sign * where(against > 0, 1, small) / (1 + small))
    return where(against > 0, against, 0) + _log(1 + small)


@step
def _tweedie(rows: Rows, power: float, row: int, target: Any) -> Any:
    score = convert(load(rows.scores, row, ROW_LANES), np.float32)
    score = where(score > 30, 30, where(score < -30, -30, score))
    rising, falling = _exp(score * (2 - power)), target * _exp(score * (1 - power))
    store(rows.residuals, row, rising - falling)
    store(rows.hessians, row, rising * (2 - power) + falling * (power - 1))
    if power == 1:
        return rising - target * score
    return score + falling if power == 2 else rising / (2 - power) + falling / (power - 1)


@step
def _softmax(scores: np.ndarray, residuals: np.ndarray, row: int, target: Any) -> Any:
    n_outputs, stride = scores.shape
    top = load(scores, row, ROW_LANES)
    for output in range(1, n_outputs):
        score = load(scores, output * stride + row, ROW_LANES)
        top = where(score > top, score, top)
    total = own = full(ROW_LANES, 0, np.float32)
    for output in range(n_outputs):
        behind = convert(load(scores, output * stride + row, ROW_LANES) - top, np.float32)
        odds = _exp(behind)
        store(residuals, output * stride + row, odds)
        total, own = total + odds, where(target == output, behind, own)
    inverse = 1 / total
    for output in range(n_outputs):
        share = load(residuals, output * stride + row, ROW_LANES) * inverse
        store(residuals, output * stride + row, where(target == output, share - 1, share))
    return _log(total) - own


@step
def _exp(x: Any) -> Any:
    """The exponential of each lane, for x up to 80.

    It stays above 1e-18, since arithmetic on far smaller floats is slow.
    """
    x = where(x > -40, x, -40)
    power = floor(x * (1 / _LN2) + 0.5)
    r = x - power * _LN2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * reinterpret((convert(power, np.int32) + 127) << 23, np.float32)


@step
def _log(x: Any) -> Any:
    """For x from 1, by the series of 2 artanh((m - 1) / (m + 1)) for a mantissa m near 1."""
    bits = reinterpret(x, np.int32)
    power = (bits - 0x3F3504F3) >> 23  # the bits of the square root of a half
    mantissa = reinterpret(bits - (power << 23), np.float32)
    s = (mantissa - 1) / (mantissa + 1)
    square = s * s
    series = s * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))
    return series + convert(power, np.float32) * _LN2
