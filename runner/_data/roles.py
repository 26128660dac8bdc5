"""Which column is the target, which divides the Splits, and which the user set apart."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

from runner._data.splits import MADE_UP, SCHEMES, SplitOptions
from runner._errors import DataError
from runner._io.options import DatasetOptions
from runner._io.source import Source
from runner._wording import quote, setting

_LISTS = ("drop", "keep", "only", "categorical", "numeric", "text")
_APART = ("dataset.target", "dataset.weight", "dataset.exposure", "dataset.drop")
_KINDS = ("dataset.categorical", "dataset.numeric", "dataset.text")
_USING = ("dataset.keep", "dataset.only", *_KINDS)
# The pairs of keys that cannot name one column.
_CONFLICTS = (
    *combinations(_APART[:3], 2),
    *(
        ("dataset.target", key)
        for key in ("dataset.drop", "dataset.keep", "dataset.text", "split.column")
    ),
    *((first, second) for first in _APART[1:] for second in _USING),
    *combinations(_KINDS, 2),
)


@dataclass(frozen=True)
class Roles:
    """The positions of the columns that have each role."""

    target: int
    weight: int | None
    exposure: int | None
    dividers: tuple[int, ...]  # those of split.column
    dropped: frozenset[int]
    kept: frozenset[int]
    categorical: frozenset[int]
    numeric: frozenset[int]
    text: frozenset[int]
    inputs: tuple[int, ...]  # the columns that may become features


def assign_roles(source: Source, options: DatasetOptions, split: SplitOptions) -> Roles:
    """The Roles that the keys give. A column of groups is no input, but a column of times is."""
    if options.target is None:
        example = source.header[-1] or len(source.header) - 1
        raise DataError(
            f"Name the column of {source.label} to predict with dataset.target, as in "
            f"{setting('dataset.target', example)}. {source.list_columns()}"
        )
    asked = {f"dataset.{key}": getattr(options, key) for key in _LISTS}
    for key in ("target", "weight", "exposure"):
        asked[f"dataset.{key}"] = [] if (column := getattr(options, key)) is None else [column]
    asked["split.column"] = [
        c for c in split.columns if c not in MADE_UP or source.lookup(str(c)) is not None
    ]
    named = {
        key: [source.find(column, key) for column in columns] for key, columns in asked.items()
    }
    if source.weight_column is not None and source.weight_column not in named["dataset.drop"]:
        named["dataset.weight"] = named["dataset.weight"] or [source.weight_column]
    by_groups = split.scheme != "auto" and SCHEMES[split.scheme].unit == "group"
    conflicts = [*_CONFLICTS, *(("split.column", key) for key in _USING if by_groups)]
    for first, second in conflicts:
        if shared := set(named[first]) & set(named[second]):
            name = quote(source.names[min(shared)])
            raise DataError(f"{first} and {second} both name {name}. Remove it from one of them.")
    (target,) = named["dataset.target"]
    if target in named["dataset.categorical"] and options.task == "regression":
        raise DataError(
            "dataset.categorical names the target, but dataset.task is regression. Remove one."
        )
    apart = {source.weight_column, *(position for key in _APART for position in named[key])}
    apart.update(named["split.column"] if by_groups else ())
    allowed = sorted(set(named["dataset.only"])) or range(len(source.names))
    inputs = tuple(position for position in allowed if position not in apart)
    _refuse_duplicates(source, [target, *inputs])
    return Roles(
        target,
        next(iter(named["dataset.weight"]), None),
        next(iter(named["dataset.exposure"]), None),
        tuple(named["split.column"]),
        frozenset(named["dataset.drop"]),
        frozenset(named["dataset.keep"]),
        frozenset(named["dataset.categorical"]),
        frozenset(named["dataset.numeric"]),
        frozenset(named["dataset.text"]),
        inputs,
    )


def _refuse_duplicates(source: Source, used: list[int]) -> None:
    positions = defaultdict(list)
    for position in sorted(used):
        positions[source.names[position]].append(position)
    for same in positions.values():
        if len(same) > 1:
            raise source.duplicate_error(same)
