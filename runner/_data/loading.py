"""From the `dataset.*` options to a Dataset."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from runner._data.columns import Parsed
from runner._data.dataset import Dataset
from runner._data.inputs import InputColumns, read_inputs, stack, with_shared_codes
from runner._data.levels import has_no_order
from runner._data.profile import size_quantiles, with_profile
from runner._data.raw_frame import describe_column, raw_frame
from runner._data.roles import Roles, assign_roles
from runner._data.row_info import RowInfo
from runner._data.schema import InputColumn, Schema, StatedLayout
from runner._data.splits import SplitOptions
from runner._data.target import (
    Target,
    as_codes,
    choose_positive,
    marked_target_stops,
    missing_target_warning,
    read_target,
)
from runner._data.values.kinds import infer_kind
from runner._data.weights import read_row_info
from runner._errors import DataError, stop_for
from runner._io import formats
from runner._io.builtin import open_builtin
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import fold
from runner._io.frames import open_frame
from runner._io.options import DatasetOptions
from runner._io.rows import RealLabels, read_rows
from runner._io.source import Expected, Source
from runner._notices import Notice
from runner._wording import abridge, list_setting, quote, setting

_ROLE_NAMES = {
    "weight": re.compile(r"(sampl(e|ing)|survey|row)[ _.]?weights?|\w+wgt|pweight|wt[a-z]+\d\w*"),
    "exposure": re.compile("expo(sure)?"),
}


@dataclass(frozen=True, eq=False)
class LoadedTable:
    """A Dataset beside the cells that it was read from, which only binding needs.

    `stops` says what must be settled before the Dataset may be used.
    """

    dataset: Dataset
    source: Source
    rows: pd.DataFrame
    roles: Roles
    options: DatasetOptions
    stops: tuple[str, ...]

    def column(self, position: int) -> RawColumn:
        """The cells of any column, whether it is a feature or not."""
        return self.source.column(self.rows, position, self.options)

    @cached_property
    def unused(self) -> list[int]:
        """The positions of the columns that were dropped or left out."""
        roles = self.roles
        used = {column.position for column in self.dataset.schema.inputs}
        used.update(p for p in (roles.target, roles.weight, roles.exposure) if p is not None)
        return [position for position in range(len(self.source.names)) if position not in used]


def load_table(
    options: DatasetOptions,
    split: SplitOptions,
    frame: pd.DataFrame | None = None,
    keeps_frame: bool = False,
) -> LoadedTable:
    """Read a file, a built-in data set or, if there is one, `frame`, which is left as it is.

    If it `keeps_frame`, the Dataset has the raw frame beside its features.
    """
    source, options = _open(options, frame)
    roles = assign_roles(source, options, split)
    if frame is None and options.builtin is not None:  # as published, blank pixels and all
        inputs = frozenset(roles.inputs)
        measured = inputs - roles.categorical - roles.text - {len(source.names) - 1}
        roles = replace(roles, kept=inputs, numeric=measured)
    labelled = _read_labelled(source, roles, options, split)
    columns = read_inputs(source, labelled.rows, roles, options)
    columns.used = with_shared_codes(columns.used, labelled.target.column, roles)
    stops = (*labelled.target.stops, *columns.stops)
    if not columns.used:
        stop_for(stops)
        flaws = [f"{quote(source.names[p])} ({flaw})" for p, flaw in columns.left_out.items()]
        advice = "It needs one beside the target; check dataset.drop."
        if flaws:
            advice = (
                f"Left out were {abridge(flaws)}; dataset.keep or dataset.text uses one anyway."
            )
        raise DataError(f"{source.label} has no column left to learn from. {advice}")
    _refuse_idle_notation(source, labelled.rows, roles, options)
    dataset = _build(source, labelled, columns, roles, options)
    stops += tuple(_unnamed_roles(dataset, roles))
    if keeps_frame:
        given = [p for p in roles.inputs if columns.left_out.get(p) != "identifier"]
        raw = [source.column(labelled.rows, position, options) for position in given]
        dataset = _with_raw_frame(dataset, source, raw, frame)
    return LoadedTable(dataset, source, labelled.rows, roles, options, stops)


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
    row_info: RowInfo
    exposure: InputColumn | None
    warnings: list[Notice]


def _build(
    source: Source, table: _Labelled, columns: InputColumns, roles: Roles, options: DatasetOptions
) -> Dataset:
    features, target = (
        stack([values for read in columns.used for values in read.values]),
        table.target,
    )
    if target.may_be_codes and has_no_order(target.values, features):
        target = as_codes(source.column(table.rows, roles.target, options), source.typed)
    weight = None if roles.weight is None else source.names[roles.weight]
    schema = _schema(source, target, columns.used, options)
    schema = replace(schema, weight=weight)
    if table.exposure and table.row_info.exposure is not None:
        sizes, _ = size_quantiles(table.row_info.exposure[:, None])
        schema = replace(
            schema, exposure=replace(table.exposure, sizes=tuple(sizes[:, 0].tolist()))
        )
    return Dataset(
        name=options.name,
        features=features,
        target=target.values.astype(np.int64) if target.classes else target.values,
        schema=with_profile(schema, features, target.values, roles.numeric | source.numeric),
        source_rows=table.source_rows,
        row_info=table.row_info,
        texts={read.column.name: read.tokens for read in columns.used if read.tokens is not None},
        warnings=(*source.warnings, *table.warnings, *target.warnings, *columns.notices),
        notes=(*source.notes, *_role_notes(source, roles)),
    )


def _unnamed_roles(dataset: Dataset, roles: Roles) -> Iterator[str]:
    """A stop for each input that is named like row weights or an exposure, and could be one."""
    schema = dataset.schema
    is_free = {"weight": roles.weight is None, "exposure": roles.exposure is None}
    possible = ["weight"] if schema.classes else ["weight", "exposure"]
    for column in schema.inputs:
        named = [role for role in possible if _ROLE_NAMES[role].fullmatch(column.name.casefold())]
        if not named or column.kind != "number" or column.position in roles.kept:
            continue
        if (dataset.features[:, schema.first_features[column.name]] < 0).any():
            continue
        role, name = named[0], column.name
        remedies = [f"{setting(f'dataset.{role}', name)} if it is"] if is_free[role] else []
        remedies.append(f"{list_setting('keep', [name])} to use it as a predictor")
        yield (
            f"Column {quote(name)} is named like each row's {role}. Add {', '.join(remedies)}, or "
            f"{list_setting('drop', [name])} to leave it out."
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
    return replace(dataset, schema=schema, frame=raw_frame(described).set_axis(index))


def _read_labelled(
    source: Source, roles: Roles, options: DatasetOptions, split: SplitOptions
) -> _Labelled:
    labels = (roles.categorical | source.categorical) - roles.numeric
    as_text = {*labels, *roles.text}
    # Class labels are kept as written. Doing so for a million amounts would be slow.
    if options.task == "classification" or roles.target not in source.varied:
        as_text.add(roles.target)
    if split.scheme != "time":
        as_text.update(set(roles.dividers) - set(roles.inputs))
    read = read_rows(source, as_text, RealLabels({}, roles.kept, frozenset(roles.inputs)))
    column = source.column(read.frame, roles.target, options)
    target = read_target(
        column,
        as_labels=roles.target in labels,
        as_numbers=roles.target in roles.numeric | source.numeric,
        typed=source.typed,
    )
    missing = np.isnan(target.values)
    warnings = [*read.warnings, *missing_target_warning(column, missing)]
    stops = (*target.stops, *marked_target_stops(column, target))
    used = np.flatnonzero(~missing)
    rows = read.frame.iloc[used] if missing.any() else read.frame
    weight, exposure = (
        None if position is None else source.column(rows, position, options)
        for position in (roles.weight, roles.exposure)
    )
    if exposure is not None and target.classes:
        raise DataError(
            f"dataset.exposure needs a count or an amount, but {column.title} has "
            "classes. Leave it "
            "out, or add dataset.task=regression."
        )
    counted_rows = read_row_info(weight, exposure, target.values[used])
    if len(kept := counted_rows.kept) < len(used):
        rows, used = rows.iloc[kept], used[kept]
    positive = choose_positive(column, target)
    target = replace(target, values=target.values[used], positive=positive, stops=stops)
    warnings += counted_rows.notices
    return _Labelled(rows, target, used, counted_rows.row_info, counted_rows.exposure, warnings)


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


def _schema(
    source: Source, target: Target, inputs: list[Parsed], options: DatasetOptions
) -> Schema:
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


def _role_notes(source: Source, roles: Roles) -> Iterator[str]:
    if roles.dropped:
        yield f"Dropped as asked: {abridge(source.names[p] for p in sorted(roles.dropped))}"
    if roles.weight is not None:
        yield f"Rows are weighted by {source.names[roles.weight]}, which is not a feature"
    if roles.exposure is not None:
        yield f"The target is taken to be proportional to {source.names[roles.exposure]}"
