"""How a gradient becomes a step. Both optimizers work on a network's flat array of parameters.

Each also states what suits it: how many `batches` an epoch has and the rows of the
`largest_batch`, the `averaged_share` of the steps that the kept parameters are a mean of, and
when training has stalled: after `patience` checks that gain under `least_progress` of the loss.
"""

from collections.abc import Sequence

import numpy as np

from algorithms._network.layers import blocks_of, count_parameters

_MOMENTUM, _SQUARES_MOMENTUM, _SPREAD_MOMENTUM = 0.9, 0.99, 0.95
_STEP_SIZE = 0.25  # Shampoo's root mean square over the learning rate, which is about Adam's
_DAMPING = 0.03  # of the mean eigenvalue; without it, a CPU's rounding would change the result
_MOST_WHITENED = 320  # a wider side of a layer is only scaled: its eigenvectors take too long
_EARLY_STEPS, _STEPS_A_SAMPLE, _MOST_STEPS_BETWEEN_ROOTS = 16, 4, 64


class Adam:
    """Each parameter steps by its mean gradient over the root of its mean square."""

    batches, largest_batch, averaged_share, patience, least_progress = 32, 256, 0.15, 6, 1e-3

    def __init__(self, sizes: Sequence[int]) -> None:
        self._mean, self._squares, self._step = np.zeros((3, count_parameters(sizes)), np.float32)

    def step(self, gradient: np.ndarray, number: int, learning_rate: float) -> np.ndarray:
        """What to subtract from the parameters in this step, from 1. It overwrites `gradient`."""
        # Both moments are kept as plain decayed sums; `rate` holds their scales.
        rate = learning_rate * (1 - _MOMENTUM) / (1 - _MOMENTUM**number)
        rate *= ((1 - _SQUARES_MOMENTUM**number) / (1 - _SQUARES_MOMENTUM)) ** 0.5
        self._mean *= _MOMENTUM
        self._mean += gradient
        gradient *= gradient
        self._squares *= _SQUARES_MOMENTUM
        self._squares += gradient
        step = np.sqrt(self._squares, out=self._step)
        step += 1e-7
        np.divide(self._mean, step, out=step)
        step *= rate
        return step


class Shampoo:
    """Each layer's mean gradient is whitened from both sides (Gupta, Koren and Singer 2018)."""

    batches, largest_batch, averaged_share, patience, least_progress = 16, 512, 0.1, 3, 4e-3

    def __init__(self, sizes: Sequence[int]) -> None:
        self._sizes, self._next_root = sizes, 1
        self._mean, self._step = np.zeros((2, count_parameters(sizes)), np.float32)
        self._sides = [tuple(map(_Whitener, block.shape)) for block in blocks_of(self._mean, sizes)]
        self._squares = [0.0] * len(self._sides)

    def step(self, gradient: np.ndarray, number: int, learning_rate: float) -> np.ndarray:
        """What to subtract from the parameters in this step, from 1."""
        if number < _EARLY_STEPS or number % _STEPS_A_SAMPLE == 0:
            self._learn_sides(gradient, number)
        self._mean *= _MOMENTUM
        self._mean += gradient
        weight = (1 - _SQUARES_MOMENTUM**number) / (1 - _SQUARES_MOMENTUM)
        means, steps = blocks_of(self._mean, self._sizes), blocks_of(self._step, self._sizes)
        for layer, (inputs, outputs) in enumerate(self._sides):
            step = steps[layer]
            step[:] = inputs.apply(outputs.apply(means[layer].T).T)
            squares = _SQUARES_MOMENTUM * self._squares[layer] + float(np.vdot(step, step))
            step *= learning_rate * _STEP_SIZE / (squares / weight / step.size + 1e-20) ** 0.5
            self._squares[layer] = squares
        return self._step

    def _learn_sides(self, gradient: np.ndarray, number: int) -> None:
        if is_due := number == self._next_root:
            self._next_root += min(
                number * (3 if number < _EARLY_STEPS else 1), _MOST_STEPS_BETWEEN_ROOTS
            )
        for block, sides in zip(blocks_of(gradient, self._sizes), self._sides, strict=True):
            for side, matrix in zip(sides, (block, block.T), strict=True):
                side.observe(matrix)
                if is_due:
                    side.take_root()


class _Whitener:
    """The inverse root of the spread of a matrix's rows, or of its diagonal if they are many."""

    def __init__(self, size: int) -> None:
        self._is_full = size <= _MOST_WHITENED
        self._spread = np.zeros((size, size if self._is_full else 1), np.float32)
        self._root = self._spread

    def observe(self, matrix: np.ndarray) -> None:
        self._spread *= _SPREAD_MOMENTUM
        self._spread += matrix @ matrix.T if self._is_full else np.square(matrix).sum(1)[:, None]

    def take_root(self) -> None:
        if not np.isfinite(self._spread).all():
            return  # the network has diverged, which training reports
        values, axes = np.linalg.eigh(self._spread) if self._is_full else (self._spread, None)
        scales = (values.clip(0) / (values.mean() + 1e-30) + _DAMPING) ** -0.5
        self._root = scales if axes is None else (axes * scales) @ axes.T

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        return self._root @ matrix if self._is_full else self._root * matrix


OPTIMIZERS: dict[str, type[Adam | Shampoo]] = {"adam": Adam, "shampoo": Shampoo}
