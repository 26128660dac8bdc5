"""What belongs to a row but is no feature."""

from dataclasses import dataclass, fields

import numpy as np


@dataclass(frozen=True, eq=False)
class RowInfo:
    """Facts about each row that decide how it is split and scored. Each is an array or None."""

    groups: np.ndarray | None = None  # a code for the rows that stay on one side of a Split
    times: np.ndarray | None = None  # the row's rank among the distinct times
    weights: np.ndarray | None = None  # how much the row counts; all are above 0
    exposure: np.ndarray | None = None  # what its target is proportional to; all are above 0

    series: np.ndarray | None = None  # in a panel, a code for the store or city that it is about

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        """The weights of these rows, if rows have any."""
        return None if self.weights is None else self.weights[rows]

    def take(self, rows: np.ndarray) -> "RowInfo":
        """The same facts for these rows."""
        return RowInfo(**{name: values[rows] for name, values in self.arrays().items()})

    def arrays(self) -> dict[str, np.ndarray]:
        """The facts that are known, by name."""
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: values for name, values in named.items() if values is not None}


def effective_rows(weights: np.ndarray | None, rows: int) -> float:
    """How many rows of equal weight would say as much as these (Kish)."""
    return rows if weights is None or not rows else float(weights.sum() ** 2 / (weights @ weights))
