"""Each row's largest Shapley values in words, such as `contract = monthly`."""

from typing import Any

import numpy as np

from runner._data.columns import COLUMNS
from runner._data.dataset import Inputs
from runner._data.schema import Feature, InputColumn, Schema


def reasons(schema: Schema, inputs: Inputs, values: np.ndarray, count: int) -> dict[str, Any]:
    """The columns `reason_1`, `reason_1_effect` and so on: each row's largest effects, in words."""
    order, table = np.argsort(-np.abs(values[:, :-1]), axis=1, kind="stable"), {}
    for rank in range(min(count, len(schema.inputs))):
        texts = np.empty(len(inputs), object)
        for place in np.unique(order[:, rank]):
            rows, column = order[:, rank] == place, schema.inputs[place]
            index = schema.first_features[column.name]
            cells, codes = np.unique(inputs.features[rows, index], return_inverse=True)
            texts[rows] = np.array(
                [_reason(column, schema.features[index], cell) for cell in cells]
            )[codes]
        table[f"reason_{rank + 1}"] = texts
        table[f"reason_{rank + 1}_effect"] = values[np.arange(len(values)), order[:, rank]]
    return table


def _reason(column: InputColumn, feature: Feature, value: float) -> str:
    if np.isnan(value):
        return f"{column.name} is missing{' or new' if column.kind == 'category' else ''}"
    if column.kind == "text":
        return f"the text of {column.name}"
    return f"{column.name} = {COLUMNS[column.kind].spell(feature, value)}"
