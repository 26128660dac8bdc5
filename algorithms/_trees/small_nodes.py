"""Searching a small node by comparing each row with all, which needs no bins and few jumps.

It serves regression and two labels of equal weight. The features of a batch take a lane each, and
each row in turn stands for the cut that sends its value and all lower ones left. What a lane finds
holds only for a numeric column with no missing value.
"""

import numpy as np

from algorithms._kernels.instructions import plain_loop
from algorithms._kernels.jit import signed, step
from algorithms._kernels.vectors import where
from algorithms._trees.criteria import entropy_score, leaves_enough, variance_score
from algorithms._trees.lanes import WIDTH, load, pick, spread, store
from algorithms._trees.layout import DRAWS, ENTROPY, MSE, Node, Rules, Scratch, Training


@step
def search_small_node(
    data: Training, rules: Rules, scratch: Scratch, node: Node, rows: np.ndarray, n_lanes: int
) -> None:
    """Fill `scratch.scores`, and `scratch.thresholds` with each best cut's last value."""
    X, values, columns = data.X, scratch.values, load(scratch.batch, 0)
    masses, amounts = scratch.masses, scratch.drawn_amounts
    for i in range(rows.size):
        plain_loop()
        store(values, WIDTH * i, pick(X, signed(rows[i]) * X.shape[1], columns))
        amounts[i] = scratch.amounts[i] * (1 if rules.criterion == MSE else masses[i] & DRAWS)

    best, best_value = spread(-np.inf), spread(-np.inf)
    for i in range(rows.size):
        plain_loop()
        value, left_mass, left_amount = load(values, WIDTH * i), spread(0), spread(0)
        for other in range(rows.size):
            plain_loop()
            left = load(values, WIDTH * other) <= value
            left_mass = where(left, left_mass + masses[other], left_mass)
            left_amount = where(left, left_amount + amounts[other], left_amount)
        if rules.criterion == ENTROPY:
            store(scratch.left_masses, WIDTH * i, left_mass)
            store(scratch.left_amounts, WIDTH * i, left_amount)
            continue
        score = variance_score(left_mass & DRAWS, left_amount, node.mass & DRAWS, node.amount)
        better = (score > best) | ((score == best) & (value < best_value))
        better &= leaves_enough(left_mass, node.mass, rules.min_leaf)
        best, best_value = where(better, score, best), where(better, value, best_value)
    store(scratch.scores, 0, best)
    store(scratch.thresholds, 0, best_value)
    if rules.criterion == ENTROPY:
        _choose_by_entropy(rules, scratch, node, rows.size, n_lanes)


@step
def _choose_by_entropy(
    rules: Rules, scratch: Scratch, node: Node, n_rows: int, n_lanes: int
) -> None:
    """Entropy reads a table, which is quicker for one lane at a time."""
    scores = scratch.cut_scores
    for lane in range(n_lanes):
        for i in range(n_rows):
            plain_loop()
            cell = WIDTH * i + lane
            left = scratch.left_masses[cell] & DRAWS
            scores[cell] = entropy_score(rules.terms, node, left, scratch.left_amounts[cell])
    best, best_value = spread(-np.inf), spread(-np.inf)
    for i in range(n_rows):
        plain_loop()
        score, value = load(scores, WIDTH * i), load(scratch.values, WIDTH * i)
        better = (score > best) | ((score == best) & (value < best_value))
        better &= leaves_enough(load(scratch.left_masses, WIDTH * i), node.mass, rules.min_leaf)
        best, best_value = where(better, score, best), where(better, value, best_value)
    store(scratch.scores, 0, best)
    store(scratch.thresholds, 0, best_value)
