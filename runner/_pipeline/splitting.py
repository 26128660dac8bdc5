"""Settling how a table is split, before any fit: as the user typed, or as the data shows."""

import math
from collections.abc import Collection
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np

from runner._checks.columns import columns_of
from runner._checks.duplicates import row_codes
from runner._checks.neighbours import Neighbours
from runner._checks.order import panel_of, stands_in_order, time_orders
from runner._checks.structure import Structure, find_structure
from runner._checks.subjects import near_copy_groups
from runner._config.groups import shipped_defaults
from runner._data.dataset import Dataset
from runner._data.identifiers import TIME_WORDS, name_words
from runner._data.loading import LoadedTable
from runner._data.split_column import grouped, with_groups, with_times
from runner._data.splits import COPIES, NEAR_COPIES, ROW_ORDER, SCHEMES, SplitOptions
from runner._data.values.kinds import infer_kind
from runner._errors import ConfigError, DataError
from runner._notices import Notice
from runner._wording import counted, list_setting, setting

_BLOCKS = 50  # of neighbouring rows, under split.column=row_order


class Divided(NamedTuple):
    """A Dataset with its groups or times, and the options of the Scheme that was settled on."""

    dataset: Dataset
    options: SplitOptions


def divide(table: LoadedTable, asked: SplitOptions, given: Collection[str]) -> Divided:
    """Settle split=auto, and give the Dataset what its Scheme divides the rows by."""
    dataset, options = table.dataset, asked
    dividers: tuple[int | str, ...] = table.roles.dividers or asked.columns
    is_found = not dividers  # a column that the user did not name must not stop the run
    if asked.scheme == "auto":
        structure = _structure(table, asked, dividers)
        dividers, options = structure.columns, _options_for(structure, table, asked, given)
        if structure.why:
            dataset = replace(
                dataset, notes=(*dataset.notes, f"split=auto found that {structure.why}")
            )
    elif asked.scheme in ("random", "kfold"):
        structure = find_structure(table, Neighbours(dataset))
        if structure.unit != "row":
            keys = f"split={structure.unit} {_column_setting(table, structure)}"
            notice = Notice("split_overruled", asked.scheme, {"why": structure.why, "keys": keys})
            dataset = replace(dataset, warnings=(*dataset.warnings, notice))
    unit = SCHEMES[options.scheme].unit
    columns = [table.column(position) for position in dividers if isinstance(position, int)]
    if unit == "group":
        dataset = (
            with_groups(dataset, columns, is_found)
            if columns
            else _with_made_up_groups(dataset, dividers[0])
        )
    elif unit == "time":
        if not columns and dividers != (ROW_ORDER,):
            raise ConfigError(
                f"split.column={dividers[0]} gives no order in time. Use split=group."
            )
        dataset = with_times(dataset, columns, is_found)
        times = dataset.row_info.times
        assert times is not None
        if panel := panel_of(times, columns_of(table)):
            dataset = replace(dataset, row_info=replace(dataset.row_info, series=panel[1]))
        if asked.scheme == "auto" and "split.repeats" not in given and not options.horizon:
            tested = np.sort(times)[-math.ceil((options.test_size or 0) * len(times))]
            options = replace(
                options, repeats=min(options.repeats or 1, int(times.max() + 1 - max(tested, 1)))
            )
    usual_size = shipped_defaults("split", "time")["split.test_size"]
    if options.horizon and "split.test_size" in given and options.test_size != usual_size:
        raise ConfigError("split.horizon and split.test_size both set the test windows. Keep one.")
    return Divided(dataset, options)


def _structure(
    table: LoadedTable, asked: SplitOptions, dividers: tuple[int | str, ...]
) -> Structure:
    is_timed = bool(asked.gap or asked.horizon)
    if dividers:
        first = dividers[0]
        column = table.column(first) if isinstance(first, int) else None
        is_date = column is not None and (
            infer_kind(column).name == "date" or name_words(column.name) & TIME_WORDS
        )
        return Structure("time" if is_timed or is_date else "group", dividers)
    structure = find_structure(table, Neighbours(table.dataset))
    if not is_timed or structure.unit == "time":
        return structure
    if orders := list(filter(stands_in_order, time_orders(columns_of(table)))):
        return Structure("time", tuple(column.position for column in orders[0].columns))
    key = "split.horizon" if asked.horizon else "split.gap"
    raise ConfigError(f"{key} needs the column of times. Name it: split=time split.column=COLUMN.")


def _options_for(
    structure: Structure, table: LoadedTable, asked: SplitOptions, given: Collection[str]
) -> SplitOptions:
    """The options of the Scheme that suits the Structure: those asked, over its defaults."""
    by_folds = bool(asked.folds) and not ("split.test_size" in given and "split.folds" not in given)
    schemes = {
        "row": ("random", "kfold"),
        "group": ("group", "group_kfold"),
        "time": ("time", "time"),
    }
    scheme = schemes[structure.unit][by_folds]
    values = {
        key.removeprefix("split."): value
        for key, value in shipped_defaults("split", scheme).items()
    }
    usual = shipped_defaults("split", "auto")
    for key, value in asdict(asked).items():
        is_typed = f"split.{key}" in given and value != usual.get(f"split.{key}")
        if key not in values and is_typed:
            raise ConfigError(
                f"split.{key} does not apply to split={scheme}, which suits {table.dataset.name}"
                f"{f', since {structure.why}' if structure.why else ''}. Leave it out, or choose "
                "the split yourself."
            )
        # Repeats of folds are no number of windows.
        if key in values and value is not None and (is_typed or scheme != "time"):
            values[key] = value
    values["scheme"] = scheme
    if structure.columns:
        references = _references(table, structure)
        values["column"] = references[0] if len(references) == 1 else references
    return SplitOptions(**values)


def _references(table: LoadedTable, structure: Structure) -> tuple[str | int, ...]:
    return tuple(table.column(c).reference if isinstance(c, int) else c for c in structure.columns)


def _column_setting(table: LoadedTable, structure: Structure) -> str:
    first, *others = _references(table, structure)
    return (
        list_setting("column", [first, *others], "split")
        if others
        else setting("split.column", first)
    )


def _with_made_up_groups(dataset: Dataset, name: int | str) -> Dataset:
    rows = len(dataset.target)
    if name == COPIES:
        groups, what = row_codes(dataset.features), "Copies of a row"
    elif name == NEAR_COPIES:
        groups, what = near_copy_groups(dataset), "Near copies of a row"
    else:
        groups, what = (
            np.arange(rows) * min(_BLOCKS, rows // 3 or 1) // rows,
            "Blocks of neighbouring rows",
        )
    if not groups.any():
        raise DataError(
            f"split.column={name} puts all rows of {dataset.name} in one group. Add split=random."
        )
    return grouped(
        dataset,
        groups,
        f"{what} stay on one side of each split ({counted(int(groups.max()) + 1, 'group')})",
    )
