"""Records: structures that Python packs into the parameter array, and that kernels read by field name.

Annotations give the layout, eight bytes a field. In a kernel, `SomeRecord(address)` is the record there. An `int` field
is a scalar, a record is held inline, and the others are one lane of a dtype that the kernel's variant gives.
"""

import inspect
import struct
from typing import Annotated, Any, ClassVar, get_args

import numpy as np

Word = Annotated[Any, "word"]
"""Packed from an integer that is not negative."""
Real = Annotated[Any, "real"]
Position = Annotated[Any, "position"]


class Record:
    fields: ClassVar[dict[str, tuple[int, Any]]] = {}
    """The offset of each field, and `int`, a record, or the name of a dtype in the variant."""
    codes: ClassVar[str] = ""
    size: ClassVar[int] = 0
    packings: ClassVar[tuple[struct.Struct, struct.Struct]]

    def __init_subclass__(cls) -> None:
        cls.fields = dict(cls.fields)
        for name, annotation in inspect.get_annotations(cls).items():
            kind = get_args(annotation)[1] if get_args(annotation) else annotation
            cls.fields[name] = cls.size, kind
            cls.codes += "q" if kind is int else "Q" if kind == "word" else "d" if isinstance(kind, str) else kind.codes
            cls.size = 8 * len(cls.codes)
        cls.packings = struct.Struct("<" + cls.codes.replace("d", "f4x")), struct.Struct("<" + cls.codes)

    def __init__(self, address: int) -> None:
        """Only for kernels, in which the toolchain gives the call its meaning."""

    @classmethod
    def pack(cls, doubles: bool, *values: Any) -> bytes:
        """The fields in order, those of inner records among them. Floats are float64 if `doubles`, else float32."""
        try:
            return cls.packings[doubles].pack(*values)
        except OverflowError:  # a float that rounds to infinity
            with np.errstate(over="ignore"):
                rounded = [np.float32(v) if code == "d" else v for code, v in zip(cls.codes, values, strict=True)]
            return cls.packings[doubles].pack(*rounded)
