"""Which column is the target, which divides the Splits, and which the user set apart."""

from collections import defaultdict
from dataclasses import dataclass

from runner._data.splits import SCHEMES, SplitOptions
from runner._errors import DataError
from runner._io.options import DatasetOptions
from runner._io.source import Source
from runner._wording import quote, setting


@dataclass(frozen=True)
class Roles:
    """Column positions."""

    target: int
    split: int | None
    dropped: frozenset[int]
    kept: frozenset[int]
    categorical: frozenset[int]
    numeric: frozenset[int]
    inputs: tuple[int, ...]  # the columns that may become features


def assign_roles(source: Source, options: DatasetOptions, split: SplitOptions) -> Roles:
    if options.target is None:
        example = source.header[-1] or len(source.header) - 1
        raise DataError(
            f"Name the column of {source.label} to predict with dataset.target, as in "
            f"{setting('dataset.target', example)}. {source.list_columns()}"
        )
    target = source.find(options.target, "dataset.target")
    divider = _split_column(source, split)
    dropped, kept, categorical, numeric = (
        frozenset(source.find(column, f"dataset.{key}") for column in getattr(options, key))
        for key in ("drop", "keep", "categorical", "numeric")
    )
    dividers = set() if divider is None else {divider}
    for first, second, shared in (
        ("dataset.target", "dataset.drop", {target} & dropped),
        ("dataset.target", "dataset.keep", {target} & kept),
        ("dataset.target", "split.column", {target} & dividers),
        ("dataset.drop", "dataset.keep", dropped & kept),
        ("dataset.drop", "dataset.categorical", dropped & categorical),
        ("dataset.drop", "dataset.numeric", dropped & numeric),
        ("dataset.categorical", "dataset.numeric", categorical & numeric),
        ("split.column", "dataset.numeric", dividers & numeric),
        ("split.column", "dataset.keep", dividers & kept),
        ("split.column", "dataset.categorical", dividers & categorical),
    ):
        if shared:
            name = quote(source.names[min(shared)])
            raise DataError(f"{first} and {second} both name {name}. Remove it from one of them.")
    if target in categorical and options.task == "regression":
        raise DataError(
            "dataset.categorical names the target, but dataset.task is regression. Remove one."
        )
    apart = {target} | dividers | dropped
    inputs = tuple(position for position in range(len(source.names)) if position not in apart)
    _refuse_duplicates(source, [target, *inputs])
    return Roles(target, divider, dropped, kept, categorical, numeric, inputs)


def _split_column(source: Source, split: SplitOptions) -> int | None:
    unit = SCHEMES[split.scheme].unit
    if unit == "row":
        return None
    if split.column is None:
        raise DataError(
            f"split={split.scheme} needs split.column, the column of {source.label} that holds "
            f"each row's {unit}. {source.list_columns()}"
        )
    return source.find(split.column, "split.column")


def _refuse_duplicates(source: Source, used: list[int]) -> None:
    positions = defaultdict(list)
    for position in sorted(used):
        positions[source.names[position]].append(position)
    for same in positions.values():
        if len(same) > 1:
            raise source.duplicate_error(same)
