"""What several Candidates predicted for the same rows."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Predictions:
    """`values` is (candidates, rows): class codes, or numbers for regression.

    `probabilities` is (candidates, rows, classes) over the full class list, and None for
    regression. It is NaN throughout for a Candidate that gives no probabilities.
    """

    values: np.ndarray
    probabilities: np.ndarray | None = None
