"""The elastic net when more columns enter than there are rows.

At the optimum the coefficients follow from the residuals r, as `w = soft_threshold(Xᵀr, l1) / l2`,
and r minimises the convex `|r|² / 2 - y·r + l2 |w|² / 2`. Newton's method on that needs matrices
of rows x rows only. Between changes of w's signs it is a quadratic, so a step that changes none
is exact.
"""

import numpy as np

from algorithms._linear.penalty import soft_threshold

MAX_STEPS = 100
BISECTIONS = 12
WORST_CONDITION = 1e8  # of the Newton system, about


def solve_dual(
    X: np.ndarray, y: np.ndarray, l1: float, l2: float, residuals: np.ndarray
) -> np.ndarray | None:
    """The coefficients, from a guess at the residuals; None if rounding keeps them out of reach."""
    pulls = residuals @ X
    for _ in range(MAX_STEPS):
        excess = soft_threshold(pulls, l1)
        signs, entered = np.sign(excess), X[:, excess != 0]
        hessian = entered @ entered.T
        if l2 * WORST_CONDITION < hessian.diagonal().max():
            return None
        hessian.ravel()[:: len(y) + 1] += l2
        step = np.linalg.solve(hessian, l2 * (y - residuals) - X @ excess)
        change = step @ X
        landed = soft_threshold(pulls + change, l1)
        if (np.sign(landed) == signs).all():
            return landed / l2
        length, stride = 1.0, 0.5
        for trial in range(BISECTIONS):
            slope = l2 * step @ (residuals + length * step - y)
            slope += change @ soft_threshold(pulls + length * change, l1)
            if slope <= 0 and trial == 0:
                break
            length, stride = length - np.sign(slope) * stride, stride / 2
        residuals, pulls = residuals + length * step, pulls + length * change
    return None
