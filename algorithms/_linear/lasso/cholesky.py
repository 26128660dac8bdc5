"""A Cholesky factor whose rows and columns come and go one at a time.

`factor[:count, :count]` is upper triangular, and its transpose times itself is the matrix of the
`count` members. A change costs `count²` operations, where factorising afresh costs `count³`.
"""

import math

import numpy as np

from algorithms._kernels.jit import step

# Added to the diagonal, as a share of it, so that collinear members can be factorised.
JITTER = 1e-11


@step
def add_multiple(target: np.ndarray, multiple: float, source: np.ndarray) -> None:
    """Add a multiple of `source` to `target`, in place."""
    for i in range(len(target)):
        target[i] += multiple * source[i]


@step
def solve_transposed(factor: np.ndarray, vector: np.ndarray) -> None:
    """In place, for as many members as `vector` is long."""
    count = len(vector)
    for i in range(count):
        vector[i] /= factor[i, i]
        add_multiple(vector[i + 1 :], -vector[i], factor[i, i + 1 : count])


@step
def solve(factor: np.ndarray, vector: np.ndarray) -> None:
    """Multiply `vector` by the inverse of the members' matrix, in place."""
    solve_transposed(factor, vector)
    count = len(vector)
    for i in range(count - 1, -1, -1):
        row, known = factor[i, i + 1 : count], vector[i + 1 :]
        total = 0.0
        for j in range(len(row)):
            total += row[j] * known[j]
        vector[i] = (vector[i] - total) / factor[i, i]


@step
def append(factor: np.ndarray, column: np.ndarray, diagonal: float) -> None:
    """Add a last member, whose entries against the others are `column`. Overwrites `column`."""
    solve_transposed(factor, column)
    count, rest = len(column), diagonal * (1 + JITTER)
    for i in range(count):
        factor[i, count] = column[i]
        rest -= column[i] * column[i]
    # What is left below 0 is the matrix's own rounding. A smaller pivot would magnify it.
    factor[count, count] = math.sqrt(max(rest, -10 * rest, JITTER * diagonal))


@step
def remove(factor: np.ndarray, count: int, position: int) -> None:
    """Delete a member's column, and rotate the rows below it back into a triangle."""
    for i in range(count):
        row = factor[i, max(position, i - 1) : count]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(position, count - 1):
        upper, lower = factor[i, i : count - 1], factor[i + 1, i : count - 1]
        length = math.hypot(upper[0], lower[0])
        cosine, sine = upper[0] / length, lower[0] / length
        for j in range(len(upper)):
            above, below = upper[j], lower[j]
            upper[j], lower[j] = cosine * above + sine * below, cosine * below - sine * above
