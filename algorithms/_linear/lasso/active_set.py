"""The kernel that minimises a quadratic plus an L1 penalty, to the last digits.

The quadratic's second derivative is `matrix + diag(l2)`. `gradient` is its first at `theta`, and
every move keeps that true. Two kinds of move take turns:

- A *sweep* of coordinate descent lets parameters leave 0 and return to it. Sweeps alone finish a
  problem with little correlation, and crawl on any other.
- On a *face*, where the signs are fixed, the objective is a plain quadratic, which a Newton step
  solves whatever the correlation. A parameter that would change sign stops the step, and leaves.

Both only descend, and each round ends at the minimum of a face, so no face is visited twice.
The face's parameters are `members[:count]`, in the order of their Cholesky factor.
"""

import math

import numpy as np

from algorithms._kernels.jit import kernel, step
from algorithms._linear.lasso import cholesky
from algorithms._linear.lasso.cholesky import add_multiple

ROUNDING = 1e-14  # a slope under this share of the terms that make it up counts as none
LONGEST_STEP = 1e3  # in Newton steps; a lowest point beyond it is rounding's doing
MAX_ROUNDS = 1_000
Array = np.ndarray


@kernel
def minimise(
    matrix: Array,
    l1: Array,
    l2: Array,
    theta: Array,
    gradient: Array,
    residual_size: float,
    factor: Array,
    members: Array,
    count: int,
    scratch: Array,
) -> tuple[int, bool]:
    """Move `theta` to the minimum. Returns the new `count`, and whether the minimum was reached."""
    for turn in range(MAX_ROUNDS):
        size, nonzero = residual_size, 0
        for j in range(len(theta)):
            size += math.sqrt(matrix[j, j] + l2[j]) * abs(theta[j])
            nonzero += theta[j] != 0
        # At first, sweeps may cost about as much as the factor that they might make needless.
        for _ in range(2 + (nonzero - count) // 8 if turn == 0 and nonzero > count else 2):
            if not _sweep(matrix, l1, l2, theta, gradient, ROUNDING * size):
                return count, True
        count = _enrol(matrix, l2, theta, factor, members, count, scratch[0])
        while count:
            leaver = _newton_step(matrix, l1, l2, theta, gradient, factor, members[:count], scratch)
            if leaver < 0:
                break
            count = _dismiss(factor, members, count, leaver)
    return count, False


@step
def _sweep(
    matrix: Array, l1: Array, l2: Array, theta: Array, gradient: Array, noise: float
) -> bool:
    """Minimise over each parameter in turn. Returns whether any moved."""
    moved = False
    for j in range(len(theta)):
        curvature = matrix[j, j] + l2[j]
        if not curvature > 0:
            continue
        pull = curvature * theta[j] - gradient[j]
        best = math.copysign(abs(pull) - l1[j], pull) / curvature if abs(pull) > l1[j] else 0.0
        move = best - theta[j]
        if abs(move) * math.sqrt(curvature) > noise or (best == 0 and move != 0):
            theta[j], moved = best, True
            add_multiple(gradient, move, matrix[j])
            gradient[j] += move * l2[j]
    return moved


@step
def _enrol(
    matrix: Array, l2: Array, theta: Array, factor: Array, members: Array, count: int, spare: Array
) -> int:
    """Make the members those parameters that are not 0. Returns their count."""
    for position in range(count - 1, -1, -1):
        if theta[members[position]] == 0:
            count = _dismiss(factor, members, count, position)
    # `members` holds every parameter once, so the outsiders follow the members.
    for position in range(count, len(members)):
        j = members[position]
        if theta[j] != 0:
            members[position], members[count] = members[count], j
            for i in range(count):
                spare[i] = matrix[j, members[i]]
            cholesky.append(factor, spare[:count], matrix[j, j] + l2[j])
            count += 1
    return count


@step
def _dismiss(factor: Array, members: Array, count: int, position: int) -> int:
    cholesky.remove(factor, count, position)
    for i in range(position, count - 1):
        members[i], members[i + 1] = members[i + 1], members[i]
    return count - 1


@step
def _newton_step(
    matrix: Array,
    l1: Array,
    l2: Array,
    theta: Array,
    gradient: Array,
    factor: Array,
    face: Array,
    scratch: Array,
) -> int:
    """Go towards the face's minimum. Returns the position of the member that reached 0, or -1."""
    count = len(face)
    direction, downhill, change = scratch[0, :count], scratch[1, :count], scratch[2]
    for i, j in enumerate(face):
        downhill[i] = direction[i] = -gradient[j] - math.copysign(l1[j], theta[j])
    cholesky.solve(factor, direction)
    change[:] = 0.0
    for i, j in enumerate(face):
        add_multiple(change, direction[i], matrix[j])
        change[j] += direction[i] * l2[j]
    fall, curvature, leaver, to_zero = 0.0, 0.0, -1, math.inf
    for i, j in enumerate(face):
        fall += direction[i] * downhill[i]
        curvature += direction[i] * change[j]
        if l1[j] > 0 and direction[i] * theta[j] <= 0 and abs(theta[j] / direction[i]) < to_zero:
            leaver, to_zero = i, abs(theta[j] / direction[i])
    if not fall > 0:
        return -1
    # The lowest point on the line is at 1, unless members are collinear: then only the factor's
    # jitter has set the step's length, and the way leads on to a zero.
    length = fall / curvature if curvature > 0 else math.inf
    if leaver >= 0 and to_zero <= length:
        length = to_zero
    else:
        length, leaver = length if length < LONGEST_STEP else 1.0, -1
    for i, j in enumerate(face):
        theta[j] = 0.0 if i == leaver else theta[j] + length * direction[i]
    add_multiple(gradient, length, change)
    return leaver
