"""Records: structures that Python packs into bytes and kernels use by field name.

Annotations give the layout, eight bytes a field; a field annotated with another record holds it inline. Python passes
the fields in order, except those set to `STATE`, which start as zero and belong to the kernel. Names set to `STATIC`
take no room: they are dtypes or integers fixed when the kernel is compiled.
"""

import inspect
import struct
from typing import Annotated, Any, ClassVar, NamedTuple, get_args, get_origin

from numba import types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_getattr_generic, lower_setattr_generic, register_model

from .operations import AddressType, Model, PointerType, Value, emitting, llvm_type, operation
from .pointers import advance, pointer

STATE: Any = object()
STATIC: Any = object()

Bytes = Annotated[Any, "uint8"]
Int32s = Annotated[Any, "int32"]
Int64s = Annotated[Any, "int64"]
Float32s = Annotated[Any, "float32"]
Float64s = Annotated[Any, "float64"]
Items = Annotated[Any, "item"]
"""A pointer to the dtype that the static name `item` stands for."""


class Field(NamedTuple):
    offset: int
    annotation: Any


class Record:
    fields: ClassVar[dict[str, Field]] = {}
    statics: ClassVar[tuple[str, ...]] = ()
    packing: ClassVar[struct.Struct] = struct.Struct("=")

    def __init_subclass__(cls) -> None:
        cls.fields = dict(cls.fields)
        for name, annotation in inspect.get_annotations(cls).items():
            role = vars(cls).get(name)
            if role is STATIC:
                cls.statics = (*cls.statics, name)
                continue
            if _is_record(annotation):
                codes = annotation.packing.format[1:]
            else:
                codes = "8x" if role is STATE else "d" if annotation is float else "q"
            cls.fields[name] = Field(cls.packing.size, annotation)
            cls.packing = struct.Struct(cls.packing.format + codes)


def _is_record(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Record)


class RecordType(AddressType):
    def __init__(self, record: type[Record], statics: dict[str, Any]) -> None:
        self.record, self.statics = record, statics
        super().__init__(f"{record.__module__}.{record.__name__}({', '.join(map(str, statics.values()))})")

    def field_type(self, name: str) -> Any:
        if name in self.statics:
            value = self.statics[name]
            return types.NumberClass(getattr(types, value)) if isinstance(value, str) else types.literal(value)
        if name not in self.record.fields:
            return None
        annotation = self.record.fields[name].annotation
        if _is_record(annotation):
            return RecordType(annotation, self.statics)
        if get_origin(annotation) is Annotated:
            dtype = get_args(annotation)[1]
            return PointerType(getattr(types, self.statics.get(dtype, dtype)))
        return types.float64 if annotation is float else types.int64


register_model(RecordType)(Model)


@infer_getattr
class _Fields(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Any:
        return kind.field_type(name)


def _place(builder: Any, kind: RecordType, record: Any, name: str) -> Any:
    with emitting(builder):
        return advance(Value(PointerType(types.uint8), record), kind.record.fields[name].offset).ir


@lower_getattr_generic(RecordType)
def _get(context: Any, builder: Any, kind: RecordType, record: Any, name: str) -> Any:
    result = kind.field_type(name)
    if isinstance(result, types.NumberClass):
        return context.get_dummy_value()
    if isinstance(result, types.Literal):
        return context.get_constant(result.literal_type, result.literal_value)
    place = _place(builder, kind, record, name)
    if isinstance(result, RecordType):
        return place
    return builder.load(builder.bitcast(place, llvm_type(result).as_pointer()), align=1)


@lower_setattr_generic(RecordType)
def _set(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    kind, given = sig.args
    value = context.cast(builder, args[1], given, kind.field_type(name))
    builder.store(value, builder.bitcast(_place(builder, kind, args[0], name), value.type.as_pointer()), align=1)


def record_at(record: type[Record]) -> Any:
    """The operation that reads an integer address as a `record`."""
    return operation(lambda address: Value(RecordType(record, {}), pointer(address, types.uint8).ir))
