"""Summing up a node's rows: what it predicts, and what the search for its split reads.

A summary writes the node's values to the output's inner values, from position `at`, and fills
`scratch.masses` and `scratch.amounts` for each of its rows, unless the node is pure. It depends on
the node's rows alone, never on whether the node is then split. Terms are in layout.py.
"""

import numpy as np

from algorithms._kernels.instructions import count_bits, plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._kernels.vectors import where
from algorithms._trees import lanes
from algorithms._trees.criteria import pair_entropy, purity, variance_score, weighted_score
from algorithms._trees.layout import (
    DRAWS,
    ENTROPY,
    ONE_ROW,
    Node,
    Rules,
    Scratch,
    Training,
    Trees,
)

_AMOUNT_RANGE = 2.0**53  # no sum of a node's amounts is larger, so each is exact as a float


@step
def summarise_target(
    data: Training, scratch: Scratch, rows: np.ndarray, out: Trees, at: int
) -> Node:
    """Amounts are centred and scaled node by node, so the target's offset costs no bits."""
    mass, total, low, high = 0, 0.0, np.inf, -np.inf
    for i in range(rows.size):
        plain_loop()
        draws, value = signed(scratch.draws[rows[i]]), data.target[rows[i]]
        scratch.masses[i], scratch.reals[i] = ONE_ROW + draws, value
        mass += ONE_ROW + draws
        total += draws * value
        low, high = value if value < low else low, value if value > high else high
    node_draws = mass & DRAWS
    mean = min(max(total / node_draws, low), high)
    out.inner_value[unsigned(at)] = mean
    if low == high:
        return Node(mass, 0, 1, 0.0, 0.0, 0.0)

    spread, steps, sums = high - low, _AMOUNT_RANGE / node_draws, lanes.spread(0)
    for start in range(0, rows.size, lanes.WIDTH):
        plain_loop()
        levels = lanes.truncate((lanes.load(scratch.reals, start) - mean) / spread * steps)
        amounts = levels * (lanes.load(scratch.masses, start) & DRAWS)
        amounts = where(lanes.count_from(start) < rows.size, amounts, 0)
        lanes.store(scratch.amounts, start, amounts)
        sums += amounts
    amount = lanes.total(sums)
    ceiling = -1.0 if rows.size == 2 else np.inf  # two rows can be parted in only one way
    return Node(mass, amount, 2, 0.0, ceiling, (spread / steps) ** 2 / node_draws)


@step
def summarise_classes(
    data: Training, rules: Rules, scratch: Scratch, rows: np.ndarray, out: Trees, at: int
) -> Node:
    """Write a node's shares of the classes, and return what its search needs."""
    masses, labels, class_mass = scratch.masses, scratch.amounts, scratch.class_mass
    n_classes = data.class_weight.size
    total = second = lanes.spread(0)
    for start in range(0, rows.size, lanes.WIDTH):
        plain_loop()
        inside = lanes.count_from(start) < rows.size
        row_masses = where(inside, lanes.gather(scratch.draws, rows, start) + ONE_ROW, 0)
        codes = where(inside, lanes.gather(data.classes, rows, start), 0)
        lanes.store(masses, start, row_masses)
        lanes.store(labels, start, codes)
        total, second = total + row_masses, where(codes == 1, second + row_masses, second)
    if n_classes == 2:
        class_mass[0], class_mass[1] = lanes.total(total - second), lanes.total(second)
    else:
        for i in range(rows.size):
            plain_loop()
            class_mass[unsigned(labels[i])] += masses[i]
    mass, n_labels = _assign_labels(data, scratch)
    _write_shares(scratch, n_labels, out, at)
    if n_labels == 1:
        return Node(mass, 0, 1, 0.0, 0.0, 0.0)

    if n_labels < n_classes:
        for i in range(rows.size):
            plain_loop()
            labels[i] = scratch.class_label[unsigned(labels[i])]
    return _class_node(rules, scratch, mass, n_labels)


@step
def _assign_labels(data: Training, scratch: Scratch) -> tuple[int, int]:
    """Number the classes present, and clear `class_mass`. Returns the mass and their count."""
    mass = n_labels = 0
    n_classes = data.class_weight.size
    for first in range(0, n_classes, 64):
        present = 0  # a bit for each of 64 classes
        if n_classes == 2:
            present = (scratch.class_mass[0] != 0) + 2 * (scratch.class_mass[1] != 0)
        else:
            for start in range(first, min(first + 64, n_classes), lanes.WIDTH):
                plain_loop()
                present |= lanes.as_bits(lanes.load(scratch.class_mass, start) != 0) << (start & 63)
        while present:
            plain_loop()
            code = unsigned(first + count_bits(unsigned(~present & (present - 1))))
            label, class_mass = unsigned(n_labels), scratch.class_mass[code]
            scratch.class_mass[code], scratch.class_label[code] = 0, label
            scratch.label_class[label], scratch.label_draws[label] = code, class_mass & DRAWS
            scratch.label_weight[label] = data.class_weight[code]
            mass, n_labels, present = mass + class_mass, n_labels + 1, present & (present - 1)
    return mass, n_labels


@step
def _write_shares(scratch: Scratch, n_labels: int, out: Trees, at: int) -> None:
    weight = 0.0
    for label in range(n_labels):
        plain_loop()
        weight += scratch.label_weight[label] * scratch.label_draws[label]
    for label in range(n_labels):
        plain_loop()
        out.inner_class[unsigned(at + label)] = scratch.label_class[label]
        share = scratch.label_weight[label] * scratch.label_draws[label] / weight
        out.inner_value[unsigned(at + label)] = share


@step
def _class_node(rules: Rules, scratch: Scratch, mass: int, n_labels: int) -> Node:
    draws, second = mass & DRAWS, scratch.label_draws[1]
    if rules.weighted:
        for label in range(n_labels):
            plain_loop()
            scratch.left_draws[label] = 0
        return Node(mass, second, n_labels, weighted_score(rules, scratch, n_labels), np.inf, 1.0)
    if n_labels > 2:
        term_sum = 0
        for label in range(n_labels):
            plain_loop()
            term_sum += rules.terms[scratch.label_draws[label]]
        baseline = purity(rules.criterion, rules.terms, term_sum, draws)
        return Node(mass, 0, n_labels, baseline, np.inf, rules.term_unit)
    if rules.criterion == ENTROPY:
        baseline = float(pair_entropy(rules.terms, draws, second))
        return Node(mass, second, 2, baseline, 0.0, rules.term_unit)
    perfect = variance_score(second, second, draws, second)
    return Node(mass, second, 2, 0.0, perfect, 2 / draws)
