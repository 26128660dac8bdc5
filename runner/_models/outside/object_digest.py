"""A digest of a Python object that is equal from one process to the next.

A pickle will not do. It names a notebook's function without its code, and it varies with the
order of sets and with which equal values happen to be one object.
"""

import io
import pickle
import sys
import uuid
from collections.abc import Iterator
from functools import cached_property, reduce
from types import CodeType, FunctionType, ModuleType
from typing import Any

from runner._digest import digest_bytes

_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__", "_abc_impl"),
    *("__annotations__", "__dataclass_fields__", "__dataclass_params__"),
}


def describe(value: Any) -> tuple[str, tuple[str, ...]]:
    """The digest, and the modules whose code it refers to by name."""
    buffer = io.BytesIO()
    describer = _Describer(buffer)
    try:
        describer.dump(value)
    except Exception:  # it holds a lock, a connection or a cycle, so it is like no other
        return uuid.uuid4().hex, tuple(sorted(describer.modules))
    return digest_bytes(buffer.getvalue()), tuple(sorted(describer.modules))


class _Describer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # no references to earlier objects
        self.modules: set[str] = set()
        self._opened: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        """What to write in place of the value, or None to pickle it."""
        if isinstance(value, set | frozenset):
            return sorted(describe(item)[0] for item in value) or "no items"
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return value.__name__
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, staticmethod | classmethod):
            return (value.__func__,)
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, cached_property):
            return (value.func,)
        return self._definition(value) if isinstance(value, type | FunctionType) else None

    def _definition(self, value: Any) -> Any:
        if is_importable(value):
            self.modules.update(base.__module__ for base in getattr(value, "__mro__", [value]))
            return None
        if id(value) in self._opened or value.__module__ == "builtins":
            return value.__qualname__
        self._opened.add(id(value))
        if isinstance(value, type):
            own = {name: item for name, item in vars(value).items() if name not in _BOOKKEEPING}
            return value.__qualname__, value.__bases__, sorted(own.items())
        used = sorted(set(_names_in(value.__code__)) & value.__globals__.keys())
        return (
            (value.__code__, value.__defaults__, value.__kwdefaults__),
            [cell.cell_contents for cell in value.__closure__ or ()],
            [(name, value.__globals__[name]) for name in used],
        )


def is_importable(definition: Any) -> bool:
    """Whether another process can find this class or function by its name."""
    module = sys.modules.get(definition.__module__)
    parts = definition.__qualname__.split(".")
    found = reduce(lambda owner, name: getattr(owner, name, None), parts, module)
    return found is definition and definition.__module__ != "__main__"


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
