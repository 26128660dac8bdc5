"""Dataclasses to and from the JSON of a saved model.

A field's name and type are its name and type in the file, so changing either changes the format.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from runner._errors import StorageError

Integers = Annotated[np.ndarray, int]
Floats = Annotated[np.ndarray, float]


def store(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: store(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, np.ndarray):
        return value.tolist()
    return [store(item) for item in value] if isinstance(value, tuple) else value


@contextmanager
def restoring(stored: Any, newest: int, what: str) -> Iterator[dict[str, Any]]:
    """Gives the content without its format number, and turns damage into a message."""
    try:
        expect(isinstance(stored, dict), "it is not a mapping")
        content = dict(stored)
        version = restore(int, content.pop("format", None), "format")
        expect(version >= 1, "format is not a version")
        if version > newest:
            raise StorageError(
                f"The stored {what} has format {version}, and this release reads up to "
                f"{newest}. Upgrade tabular-runner to open it."
            )
        yield content
    except (ValueError, OverflowError) as error:
        raise StorageError(
            f"The stored {what} is damaged: {error}. Restore the model from a copy, or run the "
            "sweep again."
        ) from error


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def restore(kind: Any, value: Any, name: str) -> Any:
    """`value` as the type `kind`, or a ValueError that names it."""
    origin, arguments = get_origin(kind), get_args(kind)
    wrong = f"{name} is not valid"
    if origin in (Union, UnionType):  # only ever with None
        return None if value is None else restore(arguments[0], value, name)
    if origin is tuple:
        expect(isinstance(value, list), wrong)
        return tuple(restore(arguments[0], item, name) for item in value)
    if origin is Annotated:
        expect(isinstance(value, list), wrong)
        return np.array([restore(arguments[1], item, name) for item in value], arguments[1])
    if types := _field_types(kind):
        expect(isinstance(value, dict), wrong)
        expect(value.keys() == types.keys(), f"{name} has the wrong keys")
        return kind(**{key: restore(types[key], value[key], key) for key in types})
    if origin is Literal:
        expect(value in arguments, wrong)
    elif kind is float:
        expect(type(value) in (int, float) and math.isfinite(value), wrong)
    else:
        expect(type(value) is kind, wrong)
    return value


@cache
def _field_types(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True) if is_dataclass(kind) else {}
