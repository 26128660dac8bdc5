"""Scoring one division of a node.

The *purity* of a set of rows with class totals x and sum W is sum(x * x) / W for gini and
sum(x * log2(x / W)) for entropy. Up to a constant it is minus W times the impurity, so the two
sides' purities add up to a score. A *term* is one class's part of it, read from `Rules.terms`.

Every score is exactly the same when the sides are exchanged, so a tie stays a tie.
"""

import math

import numpy as np

from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import kernel, step, unsigned
from algorithms._trees.layout import DRAWS, ENTROPY, GINI, MSE, ONE_ROW, Node, Rules, Scratch


def tabulate_terms(criterion: int, n_rows: int) -> tuple[np.ndarray, float]:
    """The term of each count from 0 to `n_rows`, and the value of 1 in that table."""
    if criterion == MSE:
        return np.zeros(0, np.int64), 1.0
    if criterion == GINI:
        return np.arange(n_rows + 1, dtype=np.int64) ** 2, 1.0
    scale = 2.0 ** (52 - (n_rows * n_rows.bit_length()).bit_length())  # sums stay exact as floats
    terms = np.zeros(n_rows + 1, np.int64)
    fill_entropy_terms(terms, scale)
    return terms, 1 / scale


@kernel
def fill_entropy_terms(terms: np.ndarray, scale: float) -> None:
    """Write n * log2(n) in fixed point for each count n."""
    # Not numpy's logarithm, whose last bit depends on the processor's vector instructions.
    for count in range(1, terms.size):
        terms[count] = int(count * math.log2(count) * scale + 0.5)


@step
def leaves_enough(left_mass: int, mass: int, min_leaf: int) -> bool:
    """Whether both sides of a cut have at least `min_leaf` rows."""
    least = min_leaf * ONE_ROW
    return (left_mass >= least) & (mass - left_mass >= least)


@step
def variance_score(left: int, left_amount: int, draws: int, amount: int) -> float:
    """The fall in the sum of squares, times the node's draws. With two labels this serves gini.

    The left side may be given in lanes.
    """
    size, sum_ = left * 1.0, left_amount * 1.0
    right_size, right_sum = float(draws) - size, float(amount) - sum_  # exact
    contrast = sum_ * right_size - right_sum * size
    return contrast * contrast / (size * right_size)


@step
def entropy_score(terms: np.ndarray, node: Node, left: int, left_amount: int) -> float:
    """The two sides' purities, in a node with two labels."""
    right_purity = pair_entropy(terms, (node.mass & DRAWS) - left, node.amount - left_amount)
    return float(pair_entropy(terms, left, left_amount) + right_purity)


@step
def pair_entropy(terms: np.ndarray, draws: int, second: int) -> int:
    """The purity of a side of which `second` draws have label 1 and the rest label 0."""
    return terms[unsigned(second)] + terms[unsigned(draws - second)] - terms[unsigned(draws)]


@step
def purity(criterion: int, terms: np.ndarray, term_sum: int, draws: int) -> float:
    """Return the purity of a side, from its sum of terms and its draws."""
    if criterion == ENTROPY:
        return float(term_sum - terms[unsigned(draws)])
    return term_sum / draws


@step
def class_score(
    rules: Rules, scratch: Scratch, node: Node, left_mass: int, left_terms: int, right_terms: int
) -> float:
    """The score of a cut with these sums of terms; if weighted, of `scratch.left_draws`."""
    if rules.weighted:
        return weighted_score(rules, scratch, node.n_labels)
    left = purity(rules.criterion, rules.terms, left_terms, left_mass & DRAWS)
    return left + purity(rules.criterion, rules.terms, right_terms, (node.mass - left_mass) & DRAWS)


@step
def weighted_score(rules: Rules, scratch: Scratch, n_labels: int) -> float:
    """The score of sending `scratch.left_draws` left, when the classes' weights differ.

    For entropy, the logarithms of the weights add the same to every score and are left out.
    """
    left_weight = right_weight = left_terms = right_terms = 0.0
    for label in range(n_labels):
        plain_loop()
        weight, left = scratch.label_weight[label], scratch.left_draws[label]
        right = scratch.label_draws[label] - left
        factor = weight * (rules.term_unit if rules.criterion == ENTROPY else weight)
        left_weight += weight * left
        right_weight += weight * right
        left_terms += factor * rules.terms[unsigned(left)]
        right_terms += factor * rules.terms[unsigned(right)]
    left_purity = _weighted_purity(rules.criterion, left_terms, left_weight)
    return left_purity + _weighted_purity(rules.criterion, right_terms, right_weight)


@step
def _weighted_purity(criterion: int, term_sum: float, weight: float) -> float:
    if weight == 0:
        return 0.0
    return term_sum - weight * math.log2(weight) if criterion == ENTROPY else term_sum / weight
