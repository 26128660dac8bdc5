"""Which columns carry the same information, whether they hold numbers or categories."""

import numpy as np

RELATED = 0.8

_MOST_LEVELS = 20  # rarer categories are pooled


def associations(table: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each pair of columns, less what chance gives on so few rows.

    One formula gives Spearman's correlation for two numbers, Cramér's V for two categories, and
    the correlation ratio of the ranks for one of each.
    """
    blocks = [
        _indicators(values) if category else _ranks(values)
        for values, category in zip(table.T, is_category, strict=True)
    ]
    widths = np.array([block.shape[1] for block in blocks])
    starts, joined = widths.cumsum() - widths, np.hstack(blocks)
    squares = (joined.T @ joined / len(table)) ** 2
    shared = np.add.reduceat(np.add.reduceat(squares, starts, axis=0), starts, axis=1)
    degrees = np.maximum(widths - is_category, 1)
    chance = np.outer(degrees, degrees) / max(len(table) - 1, 1)
    return np.sqrt(np.clip((shared - chance) / np.minimum.outer(degrees, degrees), 0, 1))


def related_sets(strengths: np.ndarray) -> list[list[int]]:
    """Disjoint sets, largest first, each of one column and those that are related to it."""
    linked = strengths >= RELATED
    np.fill_diagonal(linked, False)
    found = []
    while linked.any():
        centre = int(linked.sum(axis=1).argmax())
        found.append([centre, *np.flatnonzero(linked[centre]).tolist()])
        linked[found[-1]] = linked[:, found[-1]] = False
    return found


def mid_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1 for the smallest. Equal values share the mean of theirs."""
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - (sizes - 1) / 2)[level]


def frequency_ranks(codes: np.ndarray) -> np.ndarray:
    """The categories renumbered from 0 for the commonest."""
    _, level, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[level]


def _ranks(values: np.ndarray) -> np.ndarray:
    """Standardized, with a missing cell at the mean."""
    present, ranks = ~np.isnan(values), np.zeros(len(values))
    ranks[present] = mid_ranks(values[present]) - (present.sum() + 1) / 2
    return ranks[:, None] / (ranks.std() or 1)


def _indicators(values: np.ndarray) -> np.ndarray:
    """Centred, and scaled so that their squared covariances add up to chi-squared over n."""
    level = np.minimum(frequency_ranks(values), _MOST_LEVELS - 1)
    shares = np.bincount(level) / len(level)
    return ((np.eye(len(shares)) - shares) / np.sqrt(shares))[level]
