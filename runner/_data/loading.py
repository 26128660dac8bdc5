"""From the `dataset.*` options to a Dataset."""

from dataclasses import replace

import numpy as np
import pandas as pd

from runner._data.dataset import Dataset
from runner._data.holdout import read_holdout
from runner._data.inputs import Input, read_inputs, stack
from runner._data.options import DatasetOptions, SplitOptions
from runner._data.readers import formats
from runner._data.readers.builtin import open_builtin
from runner._data.readers.frames import open_frame
from runner._data.readers.source import Expected, Source
from runner._data.roles import Roles, assign_roles
from runner._data.rows import read_rows, without_totals
from runner._data.schema import Schema
from runner._data.split_column import read_groups, read_times
from runner._data.target import Target, choose_positive, missing_target_warning, read_target
from runner._data.values.kinds import infer_kind
from runner._data.values.text import fold
from runner._data.wording import abridge, count
from runner._errors import DataError


def load_dataset(
    options: DatasetOptions, split: SplitOptions, frame: pd.DataFrame | None = None
) -> Dataset:
    source, options = _open(options, frame)
    roles = assign_roles(source, options, split)
    warnings = list(source.warnings)
    rows, target, source_rows = _rows_with_target(source, roles, options, split, warnings)
    bundled = frame is None and options.builtin is not None
    inputs = _read_inputs(source, rows, roles, options, warnings, quiet=bundled)
    schema = _schema(source, target, inputs, options)
    features = stack([values for read in inputs for values in read.values])
    values, notes = target.values, [*source.notes, *_dropped_note(source, roles)]

    groups = times = holdout_start = None
    if roles.split is not None:
        column = source.column(rows, roles.split, options)
        if split.scheme == "group":
            groups, merged = read_groups(column)
            warnings += merged
            notes.append(f"Split by {column.name} ({count(groups.max() + 1, 'group')}): no feature")
        else:
            times = read_times(column)
            notes.append(f"Split in the order of {column.name}: no feature")
    del rows, inputs  # a second copy of the table
    if split.scheme == "holdout":
        holdout, holdout_start = read_holdout(split.test_path, schema, options), len(values)
        features = np.concatenate([features, holdout.features])
        values = np.concatenate([values, holdout.target])
        source_rows = np.concatenate([source_rows, holdout.source_rows])
        warnings += holdout.warnings
        notes.append(holdout.note)

    return Dataset(
        name=options.name,
        features=features,
        target=values.astype(np.int64) if schema.classes else values,
        schema=schema,
        source_rows=source_rows,
        groups=groups,
        times=times,
        holdout_start=holdout_start,
        warnings=tuple(warnings),
        notes=tuple(notes),
    )


def _open(options: DatasetOptions, frame: pd.DataFrame | None) -> tuple[Source, DatasetOptions]:
    formats.check_marks(options)
    if frame is not None:
        formats.refuse_options(options, formats.LAYOUT_KEYS, "a DataFrame")
        return open_frame(frame), options
    if options.builtin is not None:
        unused = ("path", *formats.LAYOUT_KEYS, *formats.NOTATION_KEYS)
        formats.refuse_options(options, unused, f"the built-in data set {options.builtin}")
        return open_builtin(options)
    if options.path is None:
        raise DataError(f"The data set {options.name} names no file. Add dataset.path=FILE.")
    named = isinstance(options.target, str) and not options.target.isdecimal()
    expected = Expected(frozenset([fold(str(options.target))] if named else []))
    return formats.open_file(options.path, options, expected), options


def _rows_with_target(
    source: Source, roles: Roles, options: DatasetOptions, split: SplitOptions, warnings: list[str]
) -> tuple[pd.DataFrame, Target, np.ndarray]:
    """The rows that can be used, their target, and their positions among all the data rows."""
    labels = roles.categorical | source.categorical
    if roles.target in roles.categorical and options.task == "regression":
        raise DataError(
            "dataset.categorical names the target, but dataset.task is regression. Remove one."
        )
    as_text = {roles.target, *labels}
    if split.scheme == "group" and roles.split is not None:
        as_text.add(roles.split)
    rows, totals = without_totals(source, read_rows(source, as_text))
    column = source.column(rows, roles.target, options)
    target = read_target(column, as_labels=roles.target in labels, typed=source.typed)
    missing = np.isnan(target.values)
    warnings += [*totals, *missing_target_warning(column, missing, target.task), *target.warnings]
    used = np.flatnonzero(~missing)
    target = replace(target, values=target.values[used], positive=choose_positive(column, target))
    return (rows.iloc[used] if missing.any() else rows), target, used


def _read_inputs(
    source: Source,
    rows: pd.DataFrame,
    roles: Roles,
    options: DatasetOptions,
    warnings: list[str],
    quiet: bool,
) -> list[Input]:
    columns = [source.column(rows, position, options) for position in roles.inputs]
    if quiet:  # a built-in set is used as published, blank pixels and all
        roles = replace(roles, kept=frozenset(roles.inputs))
    inputs, about_inputs = read_inputs(columns, roles, source.categorical)
    if not inputs:
        advice = " ".join(about_inputs) or "It needs one beside the target; check dataset.drop."
        raise DataError(f"{source.label} has no column left to learn from. {advice}")
    if options.dayfirst is not None and not any(read.column.kind == "date" for read in inputs):
        divider = None if roles.split is None else source.column(rows, roles.split, options)
        if divider is None or infer_kind(divider).name != "date":
            formats.refuse_options(options, ("dayfirst",), f"{source.label}: no date is used")
    warnings += about_inputs
    return inputs


def _schema(source: Source, target: Target, inputs: list[Input], options: DatasetOptions) -> Schema:
    return Schema(
        target_column=target.column,
        task=target.task,
        classes=target.classes,
        positive=target.positive,
        label_type=target.label_type,
        inputs=tuple(read.column for read in inputs),
        features=tuple(feature for read in inputs for feature in read.features),
        width=len(source.names),
        has_header=source.has_header,
        missing=options.missing,
    )


def _dropped_note(source: Source, roles: Roles) -> list[str]:
    names = [source.names[position] for position in sorted(roles.dropped)]
    return [f"Dropped as asked: {abridge(names)}"] if names else []
