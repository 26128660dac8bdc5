"""Handing a named tuple from step to step by its address.

numba passes every field of every array in a tuple as an argument of its own, and takes long to
compile that. Once the steps are inlined, the machine code is the same either way.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model


class _Reference(types.Type):
    _code: int  # numba numbers each type

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.name}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return f"{self.target.instance_class.__name__}{self._code}", ()

    def field_type(self, name: str) -> Any:
        field = self.target[self.target.fields.index(name)]
        return _Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, kind: _Reference, name: str) -> Any:  # type: ignore[override]
        return kind.field_type(name)


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, kind: _Reference, pointer: Any, name: str) -> Any:
    address = cgutils.gep_inbounds(builder, pointer, 0, kind.target.fields.index(name))
    return address if isinstance(kind.field_type(name), _Reference) else builder.load(address)


def _by_reference(typing: Any, bundle: Any) -> Any:
    """Stands for the tuple, whose fields it gives by name, until the calling kernel returns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(bundle)(bundle), emit


by_reference: Any = intrinsic(_by_reference)
