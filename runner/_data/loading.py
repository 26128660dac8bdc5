"""From the `dataset.*` options to a Dataset."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from runner._data.dataset import Dataset
from runner._data.holdout import append_holdout
from runner._data.inputs import Input, read_inputs, stack
from runner._data.options import DatasetOptions, SplitOptions
from runner._data.readers import formats
from runner._data.readers.builtin import open_builtin
from runner._data.readers.frames import open_frame
from runner._data.readers.source import Expected, Source
from runner._data.roles import Roles, assign_roles
from runner._data.rows import read_rows
from runner._data.schema import Schema
from runner._data.sentinels import sentinel_warnings
from runner._data.split_column import Division, read_division
from runner._data.target import Target, choose_positive, missing_target_warning, read_target
from runner._data.values.column import RawColumn
from runner._data.values.kinds import infer_kind
from runner._data.values.text import fold
from runner._data.wording import abridge
from runner._errors import DataError


def load_dataset(
    options: DatasetOptions, split: SplitOptions, frame: pd.DataFrame | None = None
) -> Dataset:
    """Read a file, a built-in data set or, if there is one, `frame`, which is left as it is."""
    source, options = _open(options, frame)
    roles = assign_roles(source, options, split)
    if frame is None and options.builtin is not None:
        roles = replace(roles, kept=frozenset(roles.inputs))  # as published, blank pixels and all
    dataset = _build(source, roles, options, split)
    if split.scheme == "holdout":
        return append_holdout(dataset, split.test_path, options)
    return dataset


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


@dataclass(frozen=True)
class _Labelled:
    """The rows that have a target."""

    columns: dict[int, RawColumn]  # by position, without the dropped ones
    target: Target
    source_rows: np.ndarray
    warnings: list[str]


def _build(source: Source, roles: Roles, options: DatasetOptions, split: SplitOptions) -> Dataset:
    table = _read_labelled(source, roles, options, split)
    candidates = [table.columns[position] for position in roles.inputs]
    inputs, about_inputs = read_inputs(candidates, roles, source.categorical)
    if not inputs:
        advice = " ".join(about_inputs) or "It needs one beside the target; check dataset.drop."
        raise DataError(f"{source.label} has no column left to learn from. {advice}")
    _refuse_idle_notation(source, list(table.columns.values()), options)
    division = Division()
    if roles.split is not None:
        division = read_division(table.columns[roles.split], split.scheme)
    target = table.target
    about_inputs += sentinel_warnings(_number_columns(table, inputs))
    return Dataset(
        name=options.name,
        features=stack([values for read in inputs for values in read.values]),
        target=target.values.astype(np.int64) if target.classes else target.values,
        schema=_schema(source, target, inputs, options),
        source_rows=table.source_rows,
        groups=division.groups,
        times=division.times,
        warnings=(*source.warnings, *table.warnings, *about_inputs, *division.warnings),
        notes=(*source.notes, *_dropped_note(source, roles), *division.notes),
    )


def _read_labelled(
    source: Source, roles: Roles, options: DatasetOptions, split: SplitOptions
) -> _Labelled:
    labels = roles.categorical | source.categorical
    as_text = set(labels)
    # Class labels are kept as written. Doing so for a million amounts would be slow.
    if options.task == "classification" or roles.target not in source.varied:
        as_text.add(roles.target)
    if split.scheme == "group" and roles.split is not None:
        as_text.add(roles.split)
    rows, warnings = read_rows(source, as_text)
    column = source.column(rows, roles.target, options)
    target = read_target(column, as_labels=roles.target in labels, typed=source.typed)
    missing = np.isnan(target.values)
    warnings += [*missing_target_warning(column, missing, target.task), *target.warnings]
    used = np.flatnonzero(~missing)
    if missing.any():
        rows = rows.iloc[used]
    positions = {roles.target, roles.split, *roles.inputs}
    return _Labelled(
        {p: source.column(rows, p, options) for p in positions if p is not None},
        replace(target, values=target.values[used], positive=choose_positive(column, target)),
        used,
        warnings,
    )


def _number_columns(table: _Labelled, inputs: list[Input]) -> list[tuple[RawColumn, np.ndarray]]:
    read = [(table.target.column, table.target.values), *((i.column, i.values[0]) for i in inputs)]
    return [(table.columns[c.position], values) for c, values in read if c.kind == "number"]


def _refuse_idle_notation(
    source: Source, columns: list[RawColumn], options: DatasetOptions
) -> None:
    """Refuse options about how numbers and dates are written where none is written as text."""
    if all(getattr(options, key) is None for key in formats.NOTATION_KEYS):
        return
    texts = (column for column in columns if column.values.dtype.kind in "OU")
    written = {infer_kind(column).name for column in texts}
    if "date" not in written:
        subject = f"{source.label}, which has no dates written as text"
        formats.refuse_options(options, ("dayfirst",), subject)
    if source.typed and "number" not in written:
        subject = f"{source.label}, which has no numbers written as text"
        formats.refuse_options(options, ("decimal", "thousands"), subject)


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
