"""A saved linear model's coefficients, in the units of the user's columns."""

from pathlib import Path

import numpy as np
import pandas as pd

from runner._models.base import Trust
from runner._models.table import reader_of
from runner._store.model_files import load_fitted, read_model_record

INTERCEPT = "(intercept)"


def coefficients_frame(model_folder: Path, trust: Trust = ()) -> pd.DataFrame | None:
    """One row for each column and the intercept, or None if the model is not linear.

    It has `column` and `coefficient`; `odds_ratio` for two classes and `class` for more;
    `relativity` under a log link, with a 95% interval where one is known; and
    `per_sd`, the coefficient of the standardized column, if the columns were standardized.
    """
    if not reader_of(read_model_record(model_folder).content).effects_are_slopes:
        return None
    fitted = load_fitted(model_folder, trust, note=lambda text: None)
    preprocessor, classes = fitted.preprocessor, fitted.schema.classes
    slopes, intercepts = fitted.predictor.effects(), fitted.predictor.intercepts()
    assert slopes is not None and intercepts is not None
    # Each output is `gain * input + shift`, so the shifts move into the intercept.
    gains, shifts = np.array([(output.gain, output.shift) for output in preprocessor.outputs]).T
    intercepts = intercepts + slopes @ shifts
    table = pd.DataFrame(
        {
            "column": [INTERCEPT, *preprocessor.names] * len(slopes),
            "coefficient": np.column_stack([intercepts, slopes * gains]).ravel(),
        }
    )
    if len(classes) == 2:
        with np.errstate(over="ignore"):
            table["odds_ratio"] = np.exp(table["coefficient"])
    if fitted.predictor.link == "log":
        table["relativity"] = np.exp(table["coefficient"].clip(upper=700))
        if (errors := getattr(fitted.predictor, "errors", None)) is not None:
            reach = np.append(np.nan, 1.96 * errors * np.abs(gains))
            table["relativity_low"] = np.exp((table["coefficient"] - reach).clip(upper=700))
            table["relativity_high"] = np.exp((table["coefficient"] + reach).clip(upper=700))
    if len(classes) > 2:
        table["class"] = np.repeat(classes, 1 + slopes.shape[1])
    if preprocessor.standardize and preprocessor.step is None:
        table["per_sd"] = np.column_stack([np.full(len(slopes), np.nan), slopes]).ravel()
    return table.dropna(subset="coefficient")
