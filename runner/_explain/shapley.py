"""Shapley values in the user's own columns, which add up to each row's prediction.

They are exact for linear models and trees, and sampled for the others. An ensemble's are the
weighted sum of its members'. What follows a model, such as a log link or a calibration, is shared
out in proportion. A classifier's are for the positive class or, with more, for the predicted one:
in log-odds for a logistic regression or a booster of two classes, and else in probability.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from algorithms._objectives import inverse_link
from runner._data.columns import COLUMNS
from runner._data.dataset import Inputs
from runner._data.profile import typical_rows
from runner._data.schema import Schema
from runner._errors import ConfigError
from runner._models.ensemble import EnsemblePredictor
from runner._models.fitted import Fitted
from runner._predictions import Predictions

_ORDERS, _ORDERS_IF_WIDE, _WIDE = 32, 8, 100  # sampled orders of the columns; half are reversed
_BATCH_CELLS = 4_000_000
_PATH_STEPS = 8


def shapley_values(fitted: Fitted, inputs: Inputs, threads: int) -> np.ndarray:
    """(rows, input columns + 1), with the base value last."""
    predictions, schema = fitted.predict(inputs, threads), fitted.schema
    classes = None
    if schema.classes:
        classes = (
            predictions.values if schema.positive is None else np.full(len(inputs), schema.positive)
        )
    in_log_odds = schema.positive is not None and fitted.predictor.link == "logit"
    width = len(fitted.preprocessor.outputs) * max(len(schema.classes), 1) + len(schema.inputs)
    parts = [
        _values(
            fitted,
            inputs.take(rows),
            None if classes is None else classes[rows],
            in_log_odds,
            threads,
        )
        for rows in np.array_split(np.arange(len(inputs)), 1 + len(inputs) * width // _BATCH_CELLS)
    ]
    return np.concatenate(parts)


def _values(
    fitted: Fitted, inputs: Inputs, classes: np.ndarray | None, in_log_odds: bool, threads: int
) -> np.ndarray:
    if not len(inputs):
        return np.zeros((0, len(fitted.schema.inputs) + 1))
    if isinstance(fitted.predictor, EnsemblePredictor):
        return _of_ensemble(fitted, fitted.predictor, inputs, classes, threads)
    exact = None
    if fitted.preprocessor.step is None and fitted.preprocessor.encoding != "frame":
        exact = fitted.predictor.contributions(fitted.preprocessor.transform(inputs), threads)
    if exact is None:
        return _sampled(fitted, inputs, classes, in_log_odds, threads)
    parts, base = _by_column(fitted, exact[..., :-1]), exact[..., -1]
    raw = base + parts.sum(axis=2)
    start, end = (_finished(fitted, own, inputs, classes, in_log_odds) for own in (base, raw))
    if parts.shape[1] == 1:
        return _rescaled(parts[:, 0], start, end)
    assert classes is not None
    slopes = np.eye(parts.shape[1])[classes]
    if fitted.predictor.link == "logit":
        slopes = _softmax_slopes(base, raw, classes)
    return _completed(np.einsum("ro,roc->rc", slopes, parts), start, end)


def _by_column(fitted: Fitted, by_output: np.ndarray) -> np.ndarray:
    """An output that is made from several columns counts equally for each."""
    from scipy import sparse

    outputs, places = (
        fitted.preprocessor.outputs,
        {c: i for i, c in enumerate(fitted.schema.input_columns)},
    )
    cells = [
        (1 / len(o.columns), i, places[column])
        for i, o in enumerate(outputs)
        for column in o.columns
    ]
    shares, rows, columns = zip(*cells, strict=True)
    matrix = sparse.csr_matrix((shares, (rows, columns)), (len(outputs), len(places)))
    return (by_output.reshape(-1, len(outputs)) @ matrix).reshape(*by_output.shape[:2], -1)


def _finished(
    fitted: Fitted, raw: np.ndarray, inputs: Inputs, classes: np.ndarray | None, in_log_odds: bool
) -> np.ndarray:
    """The quantity that is explained, for a model's raw outputs."""
    link, schema = fitted.predictor.link, fitted.schema
    if classes is None:
        predictions = fitted.scale.restore(
            Predictions(inverse_link(link, raw[:, 0])), inputs.exposure
        )
    elif in_log_odds and fitted.decision.calibration is None:
        return raw[:, 0] if schema.positive else -raw[:, 0]
    else:
        if raw.shape[1] == 1:
            raw = np.column_stack([raw * 0 if link == "logit" else 1 - raw, raw])
        predictions = Predictions.from_probabilities(_softmax(raw) if link == "logit" else raw)
    return _quantity(fitted.decision.apply(predictions, schema.positive), classes, in_log_odds)


def _quantity(
    predictions: Predictions, classes: np.ndarray | None, in_log_odds: bool
) -> np.ndarray:
    if classes is None:
        return predictions.values
    outputs, rows = predictions.outputs, np.arange(len(classes))
    if in_log_odds:
        logs = np.log(np.maximum(outputs, 1e-300))
        return logs[rows, classes] - logs[rows, 1 - classes]
    return outputs[rows, classes]


def _softmax(raw: np.ndarray) -> np.ndarray:
    odds = np.exp(raw - raw.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _softmax_slopes(base: np.ndarray, raw: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The mean slope of each row's class in every raw output, on the way from the base."""
    own, total = np.eye(raw.shape[1])[classes], np.zeros_like(raw)
    for share in (np.arange(_PATH_STEPS) + 0.5) / _PATH_STEPS:
        chances = _softmax(base + share * (raw - base))
        total += (chances * own).sum(axis=1, keepdims=True) * (own - chances)
    return total / _PATH_STEPS


def _rescaled(parts: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The parts in proportion, so that they lead from `start` to `end`; then `start`."""
    total = parts.sum(axis=1)
    ratio = np.divide(end - start, total, out=np.ones(len(total)), where=np.abs(total) > 1e-12)
    return _completed(parts * ratio[:, None], start, end)


def _completed(parts: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The parts, made to lead from `start` to `end` in proportion to their size; then `start`."""
    sizes = np.abs(parts) + 1e-300
    left = end - start - parts.sum(axis=1)
    return np.column_stack(
        [parts + sizes / sizes.sum(axis=1, keepdims=True) * left[:, None], start]
    )


def _of_ensemble(
    fitted: Fitted,
    ensemble: EnsemblePredictor,
    inputs: Inputs,
    classes: np.ndarray | None,
    threads: int,
) -> np.ndarray:
    schema = fitted.schema
    names, total = schema.input_columns, np.zeros((len(inputs), len(schema.inputs) + 1))
    for record, member in ensemble.members:
        described = replace(
            member.schema, features=tuple(schema.features[i] for i in record.columns)
        )
        member = replace(member, schema=described, spread=fitted.spread)
        places = [*map(names.index, described.input_columns), len(names)]
        total[:, places] += record.weight * _values(
            member, record.view(inputs), classes, False, threads
        )
    end = _quantity(fitted.predict(inputs, threads), classes, False)
    return _completed(total[:, :-1], total[:, -1], end)


def _sampled(
    fitted: Fitted, inputs: Inputs, classes: np.ndarray | None, in_log_odds: bool, threads: int
) -> np.ndarray:
    """Start from a typical row, put in the row's columns one by one, and average the steps."""
    schema = fitted.schema
    if fitted.spread is None:
        raise ConfigError(
            "This model was saved by an earlier release, which kept too little of "
            "the training rows "
            "to give reasons. Run its sweep again."
        )
    used = [place for place, name in enumerate(schema.input_columns) if name in fitted.used_columns]
    count = _ORDERS_IF_WIDE if len(used) > _WIDE else _ORDERS
    random, typical = np.random.default_rng(0), typical_rows(schema, count)
    total, order = np.zeros((len(inputs), len(schema.inputs) + 1)), np.array(used, int)
    for number, start in enumerate(typical):
        order = order[::-1] if number % 2 else random.permutation(order)
        frame = None if inputs.frame is None else _typical_frame(schema, inputs.frame, start)
        mixed = replace(inputs, features=np.tile(start, (len(inputs), 1)), frame=frame)
        before = _quantity(fitted.predict(mixed, threads), classes, in_log_odds)
        total[:, -1] += before
        for place in order:
            column = schema.inputs[place]
            features = schema.positions[column.name]
            mixed.features[:, features] = inputs.features[:, features]
            if frame is not None and inputs.frame is not None:
                frame[column.original_name] = inputs.frame[column.original_name]
            after = _quantity(fitted.predict(mixed, threads), classes, in_log_odds)
            total[:, place] += after - before
            before = after
    return total / count


def _typical_frame(schema: Schema, frame: pd.DataFrame, start: np.ndarray) -> pd.DataFrame:
    """The raw frame with one typical row's values in every row."""
    typical = frame.copy()
    for column in schema.inputs:
        name, index = column.original_name, schema.first_features[column.name]
        value: Any = start[index]
        if column.kind == "text":
            value = ""
        elif column.kind != "number" and not np.isnan(value):
            value = COLUMNS[column.kind].spell(schema.features[index], value)
        values = pd.Series(value, frame.index)
        if frame[name].dtype.kind == "b":
            values = values.astype(str).str.lower().isin(["true", "1"])
        with suppress(TypeError, ValueError):
            values = values.astype(frame[name].dtype)
        typical[name] = values
    return typical
