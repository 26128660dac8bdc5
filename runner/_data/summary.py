"""A Dataset in words, for the terminal and the report."""

from typing import Any

import numpy as np

from runner._data.schema import Feature, Schema
from runner._wording import abridge, counted

_KIND_TITLES = {"number": "Numbers", "category": "Categories", "date": "Dates"}


def describe(name: str, schema: Schema, features: np.ndarray, target: np.ndarray) -> list[str]:
    lines = [
        f"{name}: {counted(len(target), 'row')}, {counted(len(schema.inputs), 'input column')}",
        f"Target: {schema.target} ({schema.task}), {_describe_target(schema, target)}",
    ]
    for kind, title in _KIND_TITLES.items():
        if names := [column.name for column in schema.inputs if column.kind == kind]:
            lines.append(f"{title} ({len(names):,}): {abridge(names, 4)}")
    gaps = np.isnan(features).sum(axis=0)
    missing = [
        f"{column} ({gaps[index]:,})"
        for column, index in schema.first_features.items()
        if gaps[index]
    ]
    return [*lines, f"Missing values: {abridge(missing, 4) or 'none'}"]


def summarize_columns(schema: Schema, features: np.ndarray) -> list[dict[str, Any]]:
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
                "summary": _describe_values(schema.features[index], present),
            }
        )
    return summaries


def _describe_target(schema: Schema, target: np.ndarray) -> str:
    if schema.task == "regression":
        return f"from {target.min():g} to {target.max():g}"
    counts = np.bincount(target, minlength=len(schema.classes))
    classes = abridge(f"{label} ({n:,})" for label, n in zip(schema.classes, counts, strict=True))
    if schema.positive is None:
        return f"{len(counts):,} classes: {classes}"
    return f"classes {classes}; positive: {schema.classes[schema.positive]}"


def _describe_values(feature: Feature, values: np.ndarray) -> str:
    if not len(values):
        return "empty"
    if feature.kind == "category":
        counts = np.bincount(values.astype(np.intp))
        commonest = np.argsort(-counts, kind="stable")
        return abridge((f"{feature.categories[code]} ({counts[code]:,})" for code in commonest), 3)
    low, high = values.min(), values.max()
    if feature.part == "date":
        return " to ".join(str(np.datetime64(int(day // 1), "D")) for day in (low, high))
    return f"{'hour ' if feature.part == 'hour' else ''}{low:g} to {high:g}"
