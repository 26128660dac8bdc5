"""What a model needs to know about its table: the columns, their categories and the classes."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from runner._data.options import Task
from runner._errors import StorageError

FORMAT = 1

InputKind = Literal["number", "category", "date"]
LabelType = Literal["text", "integer", "float", "boolean"]


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Feature:
    """A column of the feature matrix."""

    name: str
    kind: Literal["number", "category"]
    column: str  # the input column it comes from
    categories: tuple[str, ...] = ()  # the label of each code
    part: str | None = None  # which part of a date it is


@dataclass(frozen=True)
class Schema:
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

    @property
    def target(self) -> str:
        return self.target_column.name

    @property
    def input_columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.inputs)

    @property
    def input_kinds(self) -> dict[str, InputKind]:
        return {column.name: column.kind for column in self.inputs}

    def labels(self, codes: np.ndarray) -> np.ndarray:
        """The labels of class codes, in their original type. Regression values pass through."""
        if self.task == "regression":
            return np.asarray(codes, dtype=np.float64)
        if self.label_type == "integer":
            labels = np.array([int(label) for label in self.classes])
        elif self.label_type == "float":
            labels = np.array([float(label) for label in self.classes])
        elif self.label_type == "boolean":
            labels = np.array([label == "True" for label in self.classes])
        else:
            labels = np.array(self.classes, dtype=object)
        return labels[np.asarray(codes, dtype=np.intp)]

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "target_column": asdict(self.target_column),
            "task": self.task,
            "classes": list(self.classes),
            "positive": self.positive,
            "label_type": self.label_type,
            "inputs": [asdict(column) for column in self.inputs],
            "features": [
                {**vars(feature), "categories": list(feature.categories)}
                for feature in self.features
            ],
            "width": self.width,
            "has_header": self.has_header,
            "missing": None if self.missing is None else list(self.missing),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Schema":
        try:
            check_format(stored, FORMAT, "schema")
            return cls(
                target_column=InputColumn(**stored["target_column"]),
                task=stored["task"],
                classes=tuple(stored["classes"]),
                positive=stored["positive"],
                label_type=stored["label_type"],
                inputs=tuple(InputColumn(**column) for column in stored["inputs"]),
                features=tuple(
                    Feature(**{**feature, "categories": tuple(feature["categories"])})
                    for feature in stored["features"]
                ),
                width=stored["width"],
                has_header=stored["has_header"],
                missing=None if stored["missing"] is None else tuple(stored["missing"]),
            )
        except (KeyError, TypeError) as error:
            raise StorageError(f"The stored schema is damaged ({error!r}).") from error


def check_format(stored: dict[str, Any], newest: int, what: str) -> None:
    if stored["format"] > newest:
        raise StorageError(
            f"The stored {what} has format {stored['format']}, and this release reads up to "
            f"{newest}. Upgrade tabular-runner to open it."
        )
