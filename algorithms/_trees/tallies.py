"""Adding up a node's rows by bin, in `scratch.table`.

A bin has `node.n_labels` cells: the mass of each label, or in regression the mass and the amount.
The table is all zero beforehand, and the scan that reads it clears it.
"""

import numpy as np

from algorithms._kernels.instructions import choose, plain_loop
from algorithms._kernels.jit import signed, step, unsigned
from algorithms._trees.lanes import WIDTH
from algorithms._trees.layout import MSE, Node, Routes, Rules, Scratch, Training

NOT_TALLIED = -1


@step
def fits_table(routes: Routes, table: np.ndarray, node: Node, n_rows: int, n_bins: int) -> bool:
    """Whether a table is worth its cells. With two for each bin it always is, and has the room."""
    most_cells = min(routes.table_cells + routes.table_cells_per_row * n_rows, table.size)
    return (node.n_labels == 2) | (n_bins * node.n_labels <= most_cells)


@step
def tally_bins(rules: Rules, scratch: Scratch, node: Node, bins: np.ndarray) -> None:
    """Add each row of the node to the cells of its bin."""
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
    scratch: Scratch, node: Node, column: np.ndarray, rows: np.ndarray
) -> tuple[int, int]:
    """Tally the labels with the rows' ranks for bins. Returns the lowest and the highest bin."""
    table, masses, labels = scratch.table, scratch.masses, scratch.amounts
    low = high = signed(column[rows[0]])
    for i in range(rows.size):
        plain_loop()
        rank = signed(column[rows[i]])
        low, high = choose(rank < low, rank, low), choose(rank > high, rank, high)
        table[unsigned(rank * node.n_labels + labels[i])] += masses[i]
    return low, high


@step
def tally_together(
    data: Training, rules: Rules, scratch: Scratch, node: Node, rows: np.ndarray, n_lanes: int
) -> None:
    """Tally the batch's columns of few ranks in `scratch.shared_table`, from `table_starts` on.

    Where most rows share a value, each addition to its bin waits for the last. With three columns
    in one loop, those waits overlap.
    """
    ranks, routes, table = data.ranks, rules.routes, scratch.shared_table
    if rules.weighted:  # its scan pays as much for an empty bin as for a full one
        most = routes.direct_span + routes.direct_span_per_row * rows.size
    else:
        most = routes.together_ranks + routes.together_ranks_per_row * rows.size
    most = choose(node.n_labels == 2, min(most, table.size // (2 * (WIDTH + 1)) - WIDTH), 0)
    columns, starts, n_columns, n_cells = scratch.together[0], scratch.together[1], 0, 0
    for lane in range(n_lanes):
        plain_loop()
        feature = unsigned(scratch.batch[lane])
        n_ranks = ranks.missing_rank[feature]
        suits = (n_ranks <= most) & ranks.is_complete[feature] & ranks.is_narrow[feature]
        scratch.table_starts[lane] = choose(suits, n_cells, NOT_TALLIED)
        columns[unsigned(n_columns)], starts[unsigned(n_columns)] = feature, n_cells
        n_columns += suits
        n_cells += suits * (2 * n_ranks + WIDTH - 1 & -WIDTH)
    for i in range(2):  # stand-ins complete the last three, in cells that nothing reads
        columns[unsigned(n_columns + i)] = columns[0]
        starts[unsigned(n_columns + i)] = table.size // (WIDTH + 1) * WIDTH
    masses, amounts = scratch.masses, scratch.amounts
    for first in range(0, n_columns, 3):
        a, b, c = unsigned(first), unsigned(first + 1), unsigned(first + 2)
        narrow = ranks.narrow
        column_a, cells_a = narrow[unsigned(columns[a])], table[unsigned(starts[a]) :]
        column_b, cells_b = narrow[unsigned(columns[b])], table[unsigned(starts[b]) :]
        column_c, cells_c = narrow[unsigned(columns[c])], table[unsigned(starts[c]) :]
        if rules.criterion == MSE:
            for i in range(rows.size):
                plain_loop()
                row, mass, amount = rows[i], masses[i], amounts[i]
                _add_pair(cells_a, column_a[row], mass, amount)
                _add_pair(cells_b, column_b[row], mass, amount)
                _add_pair(cells_c, column_c[row], mass, amount)
        else:
            for i in range(rows.size):
                plain_loop()
                row, mass, label = rows[i], masses[i], amounts[i]
                cells_a[unsigned(2 * signed(column_a[row]) + label)] += mass
                cells_b[unsigned(2 * signed(column_b[row]) + label)] += mass
                cells_c[unsigned(2 * signed(column_c[row]) + label)] += mass


@step
def _add_pair(table: np.ndarray, bin_: int, mass: int, amount: int) -> None:
    cell = 2 * signed(bin_)
    table[cell], table[cell + 1] = table[cell] + mass, table[cell + 1] + amount
