"""Stored records: dataclasses written as JSON and read back by pydantic.

A field's name and type are its name and type in the file. A new field takes a default, so that
older files still open. Writing imports nothing heavy.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from typing import Annotated, Any, TypeVar

import numpy as np

T = TypeVar("T")


@dataclass(frozen=True)
class StoredAs:
    """An annotation for a field that is checked as the type `stored`, and then converted."""

    stored: Any
    convert: Callable[[Any], Any]

    def __get_pydantic_core_schema__(self, _: Any, handler: Any) -> Any:
        from pydantic_core.core_schema import no_info_after_validator_function

        return no_info_after_validator_function(self.convert, handler.generate_schema(self.stored))


# JSON has neither NaN nor infinity, so each is stored as null.
Score = Annotated[float, StoredAs(float | None, lambda x: math.nan if x is None else x)]
Limit = Annotated[float, StoredAs(float | None, lambda x: math.inf if x is None else x)]
Integers = Annotated[np.ndarray, StoredAs(list[int], lambda items: np.array(items, int))]
Floats = Annotated[np.ndarray, StoredAs(list[float], lambda items: np.array(items, float))]


def to_document(value: Any) -> Any:
    """A record, or anything that holds records, as the values that JSON has."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: to_document(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_document(item) for item in value]
    if isinstance(value, np.ndarray):
        return to_document(value.tolist())
    if is_dataclass(value):
        return {field.name: to_document(getattr(value, field.name)) for field in fields(value)}
    return value


def read_record(kind: type[T], document: Any) -> T:
    """The record that a document holds. Raises a ValueError that names the first bad field."""
    from pydantic import ValidationError

    try:
        return _adapter(kind).validate_python(document)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
