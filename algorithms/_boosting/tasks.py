"""The work of a fit that is done row by row, and so can be shared between threads."""

from algorithms._boosting.histograms import add_rows, partition
from algorithms._boosting.layout import STRIP, Rows, Rules, Shards, Table, Trees
from algorithms._boosting.losses import update_residuals
from algorithms._boosting.packing import pack_sample
from algorithms._boosting.team import FIRST, FOURTH, SECOND, TASK, THIRD, finish, take
from algorithms._boosting.traversal import add_tree
from algorithms._kernels.jit import routine

# The tasks, with their arguments and the answer that each shard gives.
RESIDUALS = 0
SAMPLE = 1  # the tree's number in the fit; answers the sum of the sample's words
HISTOGRAM = 2  # a leaf, its depth; answers its count of rows
PARTITION = 3  # a leaf, its depth, the feature, the new leaf; answers the left count
SCORES = 4  # the tree's position in `trees`


@routine
def do_tasks(
    table: Table, rules: Rules, rows: Rows, shards: Shards, trees: Trees, first: int, last: int
) -> None:
    """Do the posted task for those of the shards `first` to `last` that nobody has taken."""
    signals, order = shards.signals, shards.order
    for shard in range(first, last + 1):
        if not take(signals, shard):
            continue
        task, subject, depth = signals[0, TASK], signals[0, FIRST], signals[0, SECOND]
        start, stop, spans = shards.bounds[shard], shards.bounds[shard + 1], shards.spans[shard]
        answer = 0
        if task == RESIDUALS:
            update_residuals(rows, rules.loss, rules.power, start, stop)
        elif task == SAMPLE:
            spans[0, 0] = start
            spans[0, 1], answer = pack_sample(
                rows, rules, subject, shards.scales, start, stop, shards.words, order[0]
            )
        elif task == SCORES:
            scores = rows.scores[subject % len(rows.scores)]
            for row in range(start, stop, STRIP):
                add_tree(trees, subject, table.columns, row, scores, shards.found[shard])
        else:
            start, stop = spans[subject, 0], spans[subject, 1]
            members = order[depth & 1, start:stop]
            if task == HISTOGRAM:
                add_rows(table, shards.words, members, shards.partial[shard])
                answer = stop - start
            else:
                column, new = table.columns[signals[0, THIRD]], signals[0, FOURTH]
                answer = partition(column, shards.sides, members, order[~depth & 1, start:stop])
                spans[subject, 1] = spans[new, 0] = start + answer
                spans[new, 1] = stop
        finish(signals, shard, answer)
