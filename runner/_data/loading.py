"""From the `dataset.*` options to a Dataset."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from runner._data.dataset import Dataset
from runner._data.holdout import append_holdout
from runner._data.inputs import Input, read_inputs, stack
from runner._data.likeness import usual_values
from runner._data.raw_frame import describe_column, raw_frame
from runner._data.roles import Roles, assign_roles
from runner._data.row_info import RowInfo
from runner._data.sampling import sampled_rows
from runner._data.schema import InputColumn, Schema, StatedLayout
from runner._data.sentinels import NumberColumn, sentinel_warnings
from runner._data.split_column import Division, read_division
from runner._data.splits import SCHEMES, SplitOptions
from runner._data.target import Target, choose_positive, missing_target_warning, read_target
from runner._data.values.kinds import infer_kind
from runner._errors import DataError
from runner._io import formats
from runner._io.builtin import open_builtin
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import fold
from runner._io.frames import open_frame
from runner._io.options import DatasetOptions
from runner._io.rows import RealLabels, read_rows
from runner._io.source import Expected, Source
from runner._wording import abridge

_MOST_UNUSED = 30


def load_dataset(
    options: DatasetOptions,
    split: SplitOptions,
    frame: pd.DataFrame | None = None,
    keeps_frame: bool = False,
) -> Dataset:
    """Read a file, a built-in data set or, if there is one, `frame`, which is left as it is.

    If it `keeps_frame`, the Dataset has the raw frame beside its features.
    """
    source, options = _open(options, frame)
    roles = assign_roles(source, options, split)
    if frame is None and options.builtin is not None:
        roles = replace(roles, kept=frozenset(roles.inputs))  # as published, blank pixels and all
    table = _read_labelled(source, roles, options, split)
    dataset = _build(source, table, roles, options, split)
    if keeps_frame:
        columns = [source.column(table.rows, position, options) for position in roles.inputs]
        dataset = _with_raw_frame(dataset, source, columns, frame)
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

    rows: pd.DataFrame
    target: Target
    source_rows: np.ndarray
    warnings: list[str]


def _build(
    source: Source, table: _Labelled, roles: Roles, options: DatasetOptions, split: SplitOptions
) -> Dataset:
    inputs, about_inputs = read_inputs(source, table.rows, roles, options)
    if not inputs:
        advice = " ".join(about_inputs) or "It needs one beside the target; check dataset.drop."
        raise DataError(f"{source.label} has no column left to learn from. {advice}")
    _refuse_idle_notation(source, table.rows, roles, options)
    division = Division()
    if roles.split is not None:
        column = source.column(table.rows, roles.split, options)
        division = read_division(column, SCHEMES[split.scheme].unit)
    target = table.target
    about_inputs += sentinel_warnings(_number_columns(source, target, inputs), options.missing)
    features = stack([values for read in inputs for values in read.values])
    schema = _schema(source, target, inputs, options)
    warnings = (*source.warnings, *table.warnings, *about_inputs, *division.warnings)
    return Dataset(
        name=options.name,
        features=features,
        target=target.values.astype(np.int64) if target.classes else target.values,
        schema=replace(schema, usual=usual_values(schema, features, target.values)),
        source_rows=table.source_rows,
        row_info=RowInfo(division.groups, division.times),
        unused=_unused(source, table.rows, roles, inputs, options),
        warnings=warnings,
        notes=(*source.notes, *_dropped_note(source, roles), *division.notes),
    )


def _with_raw_frame(
    dataset: Dataset, source: Source, columns: list[RawColumn], given: pd.DataFrame | None
) -> Dataset:
    read, described = {column.position: column for column in dataset.schema.inputs}, []
    for column in columns:
        known, written = read.get(column.position), source.written_name(column.position)
        if known or column.named:
            own = describe_column(column, known, written, given is not None)
            described.append((own, column, known))
    index = pd.Index(dataset.source_rows) if given is None else given.index[dataset.source_rows]
    schema = replace(dataset.schema, frame_columns=tuple(own for own, *_ in described))
    warnings = dataset.warnings
    if others := [own.name for own, _, known in described if not known]:
        warnings += (
            f"A model or scorer that takes the raw frame also gets {abridge(others)}; name in "
            "dataset.drop any that it must not see.",
        )
    frame = raw_frame(described).set_axis(index)
    return replace(dataset, schema=schema, frame=frame, warnings=warnings)


def _read_labelled(
    source: Source, roles: Roles, options: DatasetOptions, split: SplitOptions
) -> _Labelled:
    labels = (roles.categorical | source.categorical) - roles.numeric
    as_text = set(labels)
    # Class labels are kept as written. Doing so for a million amounts would be slow.
    if options.task == "classification" or roles.target not in source.varied:
        as_text.add(roles.target)
    if SCHEMES[split.scheme].unit == "group" and roles.split is not None:
        as_text.add(roles.split)
    read = read_rows(source, as_text, RealLabels({}, roles.kept, frozenset(roles.inputs)))
    column = source.column(read.frame, roles.target, options)
    target = read_target(
        column,
        as_labels=roles.target in labels,
        as_numbers=roles.target in roles.numeric | source.numeric,
        typed=source.typed,
    )
    missing = np.isnan(target.values)
    used = np.flatnonzero(~missing)
    return _Labelled(
        read.frame.iloc[used] if missing.any() else read.frame,
        replace(target, values=target.values[used], positive=choose_positive(column, target)),
        used,
        [*read.warnings, *missing_target_warning(column, missing, target.task), *target.warnings],
    )


def _unused(
    source: Source, rows: pd.DataFrame, roles: Roles, inputs: list[Input], options: DatasetOptions
) -> tuple[RawColumn, ...]:
    """A sample of the columns that are no features, for the checks to find ids and times in."""
    left_out = sorted(set(roles.inputs) - {read.column.position for read in inputs})
    positions = [*sorted(roles.dropped), *left_out][:_MOST_UNUSED]
    if not positions:
        return ()
    sample = rows.iloc[sampled_rows(len(rows))]
    return tuple(source.column(sample, position, options) for position in positions)


def _number_columns(source: Source, target: Target, inputs: list[Input]) -> list[NumberColumn]:
    ends = (target.values.min(), target.values.max())
    read = [(target.column, target.values, ends)]
    read += [(each.column, each.values[0], each.extremes) for each in inputs]
    return [
        NumberColumn(source.header[column.position] or column.position, values, *extremes)
        for column, values, extremes in read
        if column.kind == "number"
    ]


def _refuse_idle_notation(
    source: Source, rows: pd.DataFrame, roles: Roles, options: DatasetOptions
) -> None:
    """Refuse options about how numbers and dates are written where none is written as text."""
    if all(getattr(options, key) is None for key in formats.NOTATION_KEYS):
        return
    texts = (p for p, kind in enumerate(rows.dtypes) if kind.kind in "OU")
    used = (source.column(rows, p, options) for p in texts if p not in roles.dropped)
    written = {infer_kind(column).name for column in used}
    if "date" not in written:
        subject = f"{source.label}, which has no dates written as text"
        formats.refuse_options(options, ("dayfirst", "yearfirst"), subject)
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
        inputs=tuple(_as_written(read.column, source) for read in inputs),
        features=tuple(feature for read in inputs for feature in read.features),
        width=len(source.names),
        has_header=source.has_header,
        missing=options.missing,
        layout=StatedLayout(options.skip_rows, options.sep, options.encoding, options.sheet),
        has_namesakes=len(set(source.names)) < len(source.names),
    )


def _as_written(column: InputColumn, source: Source) -> InputColumn:
    written = source.written_name(column.position)
    return column if written == column.name else replace(column, written=written)


def _dropped_note(source: Source, roles: Roles) -> list[str]:
    names = [source.names[position] for position in sorted(roles.dropped)]
    return [f"Dropped as asked: {abridge(names)}"] if names else []
