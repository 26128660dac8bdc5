"""Adding up a node's rows by bin, in `scratch.table`.

A bin has `node.n_labels` cells: the mass of each label, or in regression the mass and the amount.
The table is all zero beforehand, and the scan that reads it clears it.
"""

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._trees.layout import MSE, Node, Routes, Rules, Scratch


@step
def fits_table(routes: Routes, table: np.ndarray, node: Node, n_rows: int, n_bins: int) -> bool:
    """Whether a table is worth its cells. With two for each bin it always is, and has the room."""
    most_cells = min(routes.table_cells + routes.table_cells_per_row * n_rows, table.size)
    return (node.n_labels == 2) | (n_bins * node.n_labels <= most_cells)


@step
def tally_bins(rules: Rules, scratch: Scratch, node: Node, bins: np.ndarray) -> None:
    table, masses, amounts = scratch.table, scratch.masses, scratch.amounts
    if rules.criterion == MSE:
        for i in range(bins.size):
            plain_loop()
            cell = 2 * signed(bins[i])
            mass, amount = table[cell] + masses[i], table[cell + 1] + amounts[i]
            table[cell], table[cell + 1] = mass, amount
    else:
        for i in range(bins.size):
            plain_loop()
            table[unsigned(bins[i] * node.n_labels + amounts[i])] += masses[i]


@step
def tally_column(
    scratch: Scratch, node: Node, column: np.ndarray, rows: np.ndarray, bins: np.ndarray
) -> tuple[int, int]:
    """Tally the labels with the rows' ranks for bins. Returns the lowest and the highest bin."""
    table, masses, labels = scratch.table, scratch.masses, scratch.amounts
    low = high = signed(column[rows[0]])
    for i in range(rows.size):
        plain_loop()
        rank = bins[i] = signed(column[rows[i]])
        low, high = choose(rank < low, rank, low), choose(rank > high, rank, high)
        table[unsigned(rank * node.n_labels + labels[i])] += masses[i]
    return low, high
