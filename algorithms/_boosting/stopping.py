"""Which rows to validate on, and when more rounds have stopped helping."""

import math

import numpy as np

MOST_ROUNDS = 5000
UNVALIDATED_ROUNDS = 100  # where no rows can be held out
_FOLDS = 5
_ENOUGH_ROWS = 1500  # to validate on; further folds would cost more than they tell
_LARGEST_FOLD = 20_000
_LEAST_GAIN = 1e-4  # of the first loss, for a round to count as an improvement


def validation_share(n_rows: int) -> float:
    """The share of the rows in one fold."""
    return 1 / max(_FOLDS, n_rows // _LARGEST_FOLD)


def validation_folds(
    y: np.ndarray, n_classes: int, seed: int, groups: np.ndarray | None = None
) -> list[np.ndarray]:
    """Disjoint sets of row numbers: whole groups, or else each class in proportion.

    Each is a fifth of the rows. A small table gets all five, a large one a single, smaller set.
    """
    random = np.random.default_rng(seed)
    n_parts = round(1 / validation_share(len(y)))
    if groups is None:
        order = random.permutation(len(y))
        if n_classes:
            order = order[np.argsort(y[order], kind="stable")]
        part = np.empty(len(y), np.int32)
        part[order] = np.arange(len(y)) % n_parts
    else:
        codes = np.unique(groups, return_inverse=True)[1]
        part = (random.permutation(codes.max() + 1) % n_parts)[codes]
    folds: list[np.ndarray] = []
    for number in range(min(n_parts, _FOLDS)):
        if sum(map(len, folds)) < _ENOUGH_ROWS:
            folds.append(np.flatnonzero(part == number))
    return [fold for fold in folds if 0 < len(fold) < len(y)]


def patience(learning_rate: float) -> int:
    """How many rounds without improvement end the search."""
    return max(10, math.ceil(1.5 / learning_rate))


def last_improvement(losses: np.ndarray, wait: int) -> int:
    """The position of the last clear improvement before a wait of that many rounds."""
    best, least = 0, _LEAST_GAIN * losses[0]
    for position, loss in enumerate(values := losses.tolist()):
        if position > best + wait:
            break
        if loss < values[best] - least:
            best = position
    return best


def scaled_rounds(n_rounds: float, growth: float) -> int:
    """The rounds for `growth` times as many training rows: more rows bear more trees."""
    return max(1, round(n_rounds * math.sqrt(growth)))
