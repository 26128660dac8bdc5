"""The simple forecasts that a model of dated rows must beat."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from runner._data.row_info import RowInfo

# Cycles in steps of time: quarters, days of a week, months, hours, weeks, hours of a week, days.
_SEASONS = (4, 7, 12, 24, 52, 168, 364)
_MOST_CELLS = 5_000_000


def simple_forecasts(
    known: np.ndarray, past: RowInfo, future: RowInfo, fallback: float
) -> Iterator[tuple[str, np.ndarray]]:
    """Each forecast's name, and its values for the `future` rows, from the `known` past alone.

    In a panel each series is forecast from its own past, and one without a past gets `fallback`.
    """
    assert past.times is not None and future.times is not None
    series, asked = (
        np.zeros_like(i.times) if i.series is None else i.series for i in (past, future)
    )
    count, steps = max(series.max(), asked.max()) + 1, int(past.times.max()) + 1
    if count * steps > _MOST_CELLS:
        return
    cells = series * steps + past.times
    with np.errstate(invalid="ignore"):
        table = np.bincount(cells, known, count * steps) / np.bincount(
            cells, minlength=count * steps
        )
    history = pd.DataFrame(table.reshape(count, steps))
    last = history.ffill(axis="columns").iloc[:, -1].fillna(fallback).to_numpy()[asked]
    yield "last value", last
    if count > 1:
        yield "mean of each series", history.mean(axis="columns").fillna(fallback).to_numpy()[asked]
    for season in _SEASONS:
        if season <= steps:
            cycles = (future.times - steps) // season + 1
            values = history.to_numpy()[asked, future.times - cycles * season]
            yield f"value {season} steps earlier", np.where(np.isnan(values), last, values)
