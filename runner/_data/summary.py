"""A Dataset in words, for the terminal and the report."""

from typing import Any

import numpy as np

from runner._data.columns import COLUMNS, FEW_ROWS
from runner._data.schema import Schema
from runner._wording import abridge, counted


def describe(
    name: str, schema: Schema, features: np.ndarray, target: np.ndarray, shared: bool
) -> list[str]:
    """The table's size, its target, and its columns by kind."""
    lines = [
        f"{name}: {counted(len(target), 'row')}, {counted(len(schema.inputs), 'input column')}",
        f"Target: {schema.target} ({schema.task}), {_describe_target(schema, target, shared)}",
    ]
    for kind, columns in COLUMNS.items():
        if names := [column.name for column in schema.inputs if column.kind == kind]:
            lines.append(f"{columns.title} ({len(names):,}): {abridge(names, 4)}")
    gaps = np.isnan(features).sum(axis=0)
    missing = [
        f"{column} ({gaps[index]:,})"
        for column, index in schema.first_features.items()
        if gaps[index]
    ]
    return [*lines, f"Missing values: {abridge(missing, 4) or 'none'}"]


def summarize_columns(schema: Schema, features: np.ndarray) -> list[dict[str, Any]]:
    """Return each input column's name, kind, missing cells and summary."""
    summaries = []
    for column in schema.inputs:
        index = schema.first_features[column.name]
        values = features[:, index].copy()
        present = values[~np.isnan(values)]
        summaries.append(
            {
                "name": column.name,
                "kind": column.kind,
                "missing": len(values) - len(present),
                "summary": COLUMNS[column.kind].summarize(schema.features[index], present)
                if len(present)
                else "empty",
            }
        )
    return summaries


def _describe_target(schema: Schema, target: np.ndarray, shared: bool) -> str:
    if schema.task == "regression":
        return f"from {target.min():g} to {target.max():g}"
    counts = np.bincount(target, minlength=len(schema.classes))
    hides = shared and len(counts) > 2
    classes = abridge(
        f"{'a rare class' if hides and rows < FEW_ROWS else label} ({rows:,})"
        for label, rows in zip(schema.classes, counts, strict=True)
    )
    if schema.positive is None:
        return f"{len(counts):,} classes: {classes}"
    return f"classes {classes}; positive: {schema.classes[schema.positive]}"
