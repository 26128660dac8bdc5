"""How the predictions and the target go with a column, over the rows as they really are.

Nothing is changed in the rows. Giving every row one value, as partial dependence does, would make
up rows that cannot exist wherever columns are related.
"""

from functools import partial

import numpy as np

from runner._data.columns import COLUMNS, FEW_ROWS
from runner._data.dataset import Dataset
from runner._explain.binning import bands, common_labels
from runner._explain.explanation import Dependence
from runner._predictions import Predictions

_BANDS, _MOST_CATEGORIES = 10, 30


def dependence(
    dataset: Dataset, position: int, rows: np.ndarray, predictions: Predictions
) -> Dependence:
    """The mean test prediction and the mean target, in each band or category of a feature."""
    feature, values = dataset.schema.features[position], dataset.features[:, position]
    column = next(column for column in dataset.schema.inputs if column.name == feature.column)
    if feature.kind == "category":
        codes, labels = common_labels(values, feature.categories, _MOST_CATEGORIES)
    else:
        spell = (
            "{:.4g}".format
            if column.kind == "number"
            else partial(COLUMNS[column.kind].spell, feature)
        )
        codes, labels = bands(values, _BANDS, spell)
    classes, weights = len(dataset.schema.classes), dataset.row_info.weights_of(rows)
    actual = np.eye(classes)[dataset.target[rows]] if classes else dataset.target[rows, None]
    shown, places, predicted, observed = [], [], [], []
    for code, label in enumerate(labels):
        inside = codes[rows] == code
        if len(np.unique(rows[inside])) >= FEW_ROWS:
            own = None if weights is None else weights[inside]
            shown.append(label)
            places.append(float(np.median(values[rows[inside]])))
            predicted.append(np.average(predictions[inside].outputs, axis=0, weights=own))
            observed.append(np.average(actual[inside], axis=0, weights=own))
    means, rates = (np.transpose(each).tolist() for each in (predicted, observed))
    return Dependence(
        feature.column, shown, None if feature.kind == "category" else places, means, rates
    )
