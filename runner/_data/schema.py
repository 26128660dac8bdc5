"""What a model needs to know about its table: the columns, their categories and the classes."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from runner._data.values.years import POSIX_LAST_YEAR
from runner._data.versions import expect, restoring
from runner._io.options import Task
from runner._records import read_record, to_document

FORMAT = 3
SIZE_LEVELS = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)

InputKind = Literal["number", "category", "date", "text"]
DatePart = Literal["date", "month", "weekday", "hour"]
LabelType = Literal["text", "integer", "float", "boolean"]


@dataclass(frozen=True, slots=True)
class InputColumn:
    """A column of the user's table, and how its cells were written."""

    name: str
    kind: InputKind
    position: int
    had_missing: bool = False
    decimal: str = "."
    grouped: bool = False  # its numbers had thousands marks
    unit: str = ""
    dayfirst: bool | None = None
    time_only: bool = False  # it had times of day without dates
    yearfirst: bool = False  # in dates like 21-03-15
    last_year: int = POSIX_LAST_YEAR  # the latest that two digits can stand for
    has_zone: bool | None = None  # its times named their offset from UTC; None if not known
    fraction: bool = False  # a sheet showed it in percent, and 55% is 0.55
    written: str = ""  # its name before cleaning, if that differs
    markers: tuple[float, ...] = ()  # far-off codes such as -999, which mean missing
    offsets: tuple[float, ...] | None = None  # from UTC; with None, hours are those of UTC
    may_be_codes: bool = False  # whole numbers that repeat, and were not declared as amounts
    # What a sample of the training rows held. New rows are held against it.
    blank_share: float = 0.5
    sized_rows: int = 0  # numbers other than zero
    sizes: tuple[float, ...] = ()  # of those numbers without their sign, at SIZE_LEVELS
    keeps_changing: bool = False  # later rows brought new labels or sizes
    moves_in_time: bool = False  # under a split by time, it differed from period to period

    @property
    def original_name(self) -> str:
        """Its name as the user wrote it."""
        return self.written or self.name


@dataclass(frozen=True)
class FrameColumn:
    """A column of the raw frame. `dtype` is pandas' name; `levels` are those of a `category`."""

    name: str
    written: str
    position: int
    dtype: str
    levels: tuple[str, ...] = ()
    has_number_levels: bool = False


@dataclass(frozen=True)
class StatedLayout:
    """The options with which the training file was opened."""

    skip_rows: int | None = None
    sep: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None


@dataclass(frozen=True, slots=True)
class Feature:
    """A column of the feature matrix."""

    name: str
    kind: Literal["number", "category", "text"]  # a text's value is its row of `Inputs.texts`
    column: str  # the input column it comes from
    categories: tuple[str, ...] = ()  # the label of each code
    part: DatePart | Literal["number"] | None = None  # of a date, or the number within a text
    typical: tuple[float, ...] = ()  # evenly spaced quantiles of its training values


@dataclass(frozen=True)
class Schema:
    """The target, the input columns and the features that they give."""

    target_column: InputColumn
    task: Task
    classes: tuple[str, ...]
    positive: int | None
    label_type: LabelType
    inputs: tuple[InputColumn, ...]
    features: tuple[Feature, ...]
    width: int  # columns in the table, used or not: a headerless file is matched by position
    has_header: bool
    missing: tuple[str, ...] | None  # dataset.missing
    layout: StatedLayout = StatedLayout()
    has_namesakes: bool = False  # columns shared a name, and all but one of them were dropped
    exposure: InputColumn | None = None
    weight: str | None = None  # the column that weighted the rows, and so the scores
    sampled_units: int = 0  # the independent rows or groups behind each Feature's `typical`
    frame_columns: tuple[FrameColumn, ...] = ()  # only if a model or a scorer takes the raw frame

    @property
    def target(self) -> str:
        return self.target_column.name

    @property
    def input_columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.inputs)

    @cached_property
    def features_by_column(self) -> dict[str, list[Feature]]:
        """Each input column's features."""
        return {name: [self.features[i] for i in own] for name, own in self.positions.items()}

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """The indices of each input column's features."""
        found: dict[str, list[int]] = {}
        for index, feature in enumerate(self.features):
            found.setdefault(feature.column, []).append(index)
        return found

    @cached_property
    def first_features(self) -> dict[str, int]:
        return {column: indices[0] for column, indices in self.positions.items()}

    def labels(self, codes: np.ndarray) -> np.ndarray:
        """The labels of class codes, in their original type. Regression values pass through."""
        if self.task == "regression":
            return np.asarray(codes, dtype=np.float64)
        return typed_labels(self.classes, self.label_type)[np.asarray(codes, dtype=np.intp)]

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **to_document(self)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Schema":
        with restoring(stored, FORMAT, "schema"):
            schema = read_record(cls, _upgraded(stored))
            _check_target(schema)
            _check_columns(schema)
        return schema


def typed_labels(classes: Sequence[str], label_type: str) -> np.ndarray:
    """The classes' labels in their original type."""
    if label_type == "integer":
        return np.array([int(label) for label in classes])
    if label_type == "float":
        return np.array([float(label) for label in classes])
    if label_type == "boolean":
        return np.array([label == "True" for label in classes])
    return np.array(classes, dtype=object)


def _check_target(schema: Schema) -> None:
    classes, classifies = len(schema.classes), schema.task == "classification"
    kind = "category" if classifies else "number"
    fits = schema.target_column.kind == kind and (classes > 1 if classifies else not classes)
    expect(fits, "the target does not suit the task")
    expect(len(set(schema.labels(np.arange(classes)))) == classes, "a class is listed twice")
    expect(schema.positive in ((0, 1) if classes == 2 else (None,)), "positive is not a class")


def _check_columns(schema: Schema) -> None:
    columns = (*schema.inputs, schema.target_column)
    names, positions = {c.name for c in columns}, {c.position for c in columns}
    expect(len(names) == len(positions) == len(columns), "a column is listed twice")
    expect(min(positions) >= 0 and max(positions) < schema.width, "a position is outside the table")
    expect(all(c.decimal in (".", ",") for c in columns), "a decimal mark is not valid")
    expect(all(len(c.sizes) in (0, len(SIZE_LEVELS)) for c in columns), "sizes is not valid")
    grouped = schema.features_by_column
    in_order = tuple(feature for name in schema.input_columns for feature in grouped.get(name, ()))
    complete = len(grouped) == len(schema.inputs) > 0
    expect(complete and in_order == schema.features, "the features do not follow the inputs")
    for column in schema.inputs:
        expect(_suits(grouped[column.name], column), f"the features of {column.name} are not valid")


def _suits(features: list[Feature], column: InputColumn) -> bool:
    first, *others = features
    parts = [feature.part for feature in features]
    if any(feature.kind != "number" or feature.categories for feature in others):
        return False
    if column.kind in ("category", "text"):
        distinct = len(set(first.categories)) == len(first.categories)
        return parts in ([None], [None, "number"]) and first.kind == column.kind and distinct
    if first.kind != "number" or first.categories:
        return False
    if column.kind == "number":
        return parts == [None]
    if column.time_only:
        return parts == ["hour"]
    return parts[0] == "date" and None not in parts and len(set(parts)) == len(parts)


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 2 kept what training held in one table, and format 1 kept none of it."""
    if stored["format"] >= 3:
        return stored
    stored = copy.deepcopy(stored)
    try:
        columns, typical = [*stored["inputs"], stored["target_column"]], {}
        for place, column in enumerate(columns if stored.get("usual") else []):
            usual = stored["usual"]
            column["blank_share"] = usual["blank_shares"][place]
            column["sized_rows"] = usual["sized_rows"][place]
            column["sizes"] = [level[place] for level in usual["sizes"]]
            typical[column["name"]] = column["sizes"][1:-1] if column["sized_rows"] else []
        for feature in stored["features"]:
            codes = list(range(len(feature.get("categories", ()))))
            feature["typical"] = codes or typical.get(feature["name"], [])
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"its columns are not valid ({error})") from error
    return stored
