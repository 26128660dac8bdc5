"""How the trees of a booster are grown."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from algorithms._boosting.layout import MOST_LEAVES
from algorithms._tree_base.validation import check_boolean, check_integer


@dataclass(frozen=True)
class TreeSettings:
    """Checked when made, except `max_features`, which needs the data. See docs/boosting.md."""

    learning_rate: float = 0.05
    max_leaf_nodes: int = 24
    max_depth: int | None = None
    min_samples_leaf: int = 5
    max_features: str | int | float | None = 0.3
    subsample: float = 0.8
    leaf_penalty: float = 1.0
    random_splits: bool = False

    def __post_init__(self) -> None:
        for name in "learning_rate", "subsample":
            if not 0 < _number(value := getattr(self, name)) <= 1:
                raise ValueError(f"{name} must be above 0 and at most 1; got {value!r}.")
        if not 0 <= _number(self.leaf_penalty) < math.inf:
            raise ValueError(f"leaf_penalty must be 0 or more; got {self.leaf_penalty!r}.")
        if check_integer("max_leaf_nodes", self.max_leaf_nodes, 2) > MOST_LEAVES:
            raise ValueError(
                f"max_leaf_nodes must be at most {MOST_LEAVES}; got {self.max_leaf_nodes}."
            )
        if self.max_depth is not None:
            check_integer("max_depth", self.max_depth, 1)
        check_integer("min_samples_leaf", self.min_samples_leaf, 1)
        check_boolean("random_splits", self.random_splits)


def _number(value: Any) -> float:
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
