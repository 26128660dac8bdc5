"""The selected regressor's predictions against the truth, and its residuals."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from runner._report.abridging import joined, spaced
from runner._report.drawing import BLUE, GUIDE, Plot
from runner._report.elements import Chart
from runner._store.record import ProblemRecord

_MOST_DOTS = 500


def regression(problem: ProblemRecord, truth: np.ndarray, predicted: np.ndarray) -> Iterator[Chart]:
    """The two charts of a regressor's test predictions."""
    # Spaced by the size of the error, so that the sample has its shape and both its extremes.
    shown = np.argsort(truth - predicted, kind="stable")[spaced(len(truth), _MOST_DOTS)]
    scope = len(shown) < len(truth) and (
        f"Abridged to {len(shown)} of {len(truth):,} predictions, the largest error included."
    )
    truth, predicted = truth[shown], predicted[shown]
    dots: dict[str, Any] = {"color": BLUE, "alpha": 0.4, "markersize": 4}
    guessed = f"predicted {problem.target}"

    plot = Plot(f"actual {problem.target}", guessed)
    ends = [truth.min(), truth.max()]
    plot.line(ends, ends, **GUIDE)
    plot.dots(truth, predicted, **dots)
    caption = joined("Perfect predictions would lie on the dashed line.", scope)
    yield plot.chart(problem, "predicted-actual", "Predicted against actual", caption)

    plot = Plot(guessed, "actual minus predicted")
    plot.axes.axhline(0, **GUIDE)
    plot.dots(predicted, truth - predicted, **dots)
    caption = joined("A trend or a funnel here is something that the model misses.", scope)
    yield plot.chart(problem, "residuals", "Residuals", caption)
