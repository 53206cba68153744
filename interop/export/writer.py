"""Collecting the nodes and constants of an ONNX graph."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ...core.dtypes import FLOAT64, INT64, DType
from ...core.pixels import Pixels
from ...core.symbols import NotExportable, Symbol, is_whole
from ...engine.arrays import numpy_dtype
from ..graphs.operations import DTYPES

Form = TypeVar("Form", bound=Callable[..., str])

INPUT = "image"
NUMBER_OF = {dtype: number for number, dtype in DTYPES.items()}
_FORMS: dict[type, Callable[..., str]] = {}
_ON_SYMBOLS = {"add": "Add", "multiply": "Mul", "divide": "Div", "larger": "Max"}


def writes(primitive: type) -> Callable[[Form], Form]:
    """Registers the ONNX form of a primitive: a function of the writer and the primitive, which gives its name."""

    def register(form: Form) -> Form:
        _FORMS[primitive] = form
        return form

    return register


class Writer:
    """Values are known by their names. Images are NCHW, and sizes have one axis of length 1."""

    def __init__(self, onnx: Any) -> None:
        self.onnx = onnx
        self.nodes: list[Any] = []
        self.constants: dict[tuple[Any, ...], Any] = {}
        self.names: dict[Any, str] = {}
        """Of the pixels, and of each symbol with a dtype, that are written already."""

    def node(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op_type.lower()}_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(op_type, inputs, [name], name, **attributes))
        return name

    def constant(self, values: Any, dtype: DType) -> str:
        with np.errstate(over="ignore"):
            array = np.asarray(values, numpy_dtype(dtype))
        key = dtype, array.shape, array.tobytes()
        if key not in self.constants:
            self.constants[key] = self.onnx.numpy_helper.from_array(array, f"constant_{len(self.constants)}")
        return str(self.constants[key].name)

    def cast(self, name: str, source: DType, dtype: DType) -> str:
        return name if source is dtype else self.node("Cast", name, to=NUMBER_OF[dtype])

    def image(self, pixels: Pixels) -> str:
        if pixels not in self.names:
            if type(pixels) not in _FORMS:
                raise NotExportable(f"needs an operation ({type(pixels).__name__}) that has no form in ONNX")
            self.names[pixels] = _FORMS[type(pixels)](self, pixels)
        return self.names[pixels]

    def integers(self, values: Sequence[Any]) -> str:
        """A list of sizes, some of which may be free."""
        if not any(isinstance(value, Symbol) for value in values):
            return self.constant(values, INT64)
        return self.node("Concat", *(self.number(value, INT64) for value in values), axis=0)

    def number(self, value: Any, dtype: DType) -> str:
        if not isinstance(value, Symbol):
            return self.constant([value], dtype)
        own = INT64 if value.is_whole else FLOAT64  # Python's own arithmetic, so sizes round as they do there
        if (value, dtype) not in self.names:
            name = self._formula(value, own) if dtype is own else self.cast(self.number(value, own), own, dtype)
            self.names[value, dtype] = name
        return self.names[value, dtype]

    def _formula(self, symbol: Symbol, dtype: DType) -> str:
        kind, parts = symbol.kind, symbol.parts
        if kind == "length":
            return self.node("Shape", INPUT, start=parts[0], end=parts[0] + 1)
        if kind == "sum":
            terms = [
                self.number(term, dtype) if factor == 1 else self.node("Mul", *self._numbers((term, factor), dtype))
                for term, factor in zip(parts[1::2], parts[2::2], strict=True)
            ]
            terms += [self.number(parts[0], dtype)] if parts[0] else []
            return functools.reduce(functools.partial(self.node, "Add"), terms)
        if kind in _ON_SYMBOLS:
            return self.node(_ON_SYMBOLS[kind], *self._numbers(parts, dtype))
        if kind == "choose":
            return self.node("Where", self._answer(parts[0]), *self._numbers(parts[1:], dtype))
        if kind in ("is_zero", "is_negative"):
            operands = self._numbers((parts[0], 0), INT64 if is_whole(parts[0]) else FLOAT64)
            return self.node("Equal" if kind == "is_zero" else "Less", *operands)
        real = self.number(parts[0], FLOAT64)
        return self.cast(real if kind == "truncate" else self.node(kind.capitalize(), real), FLOAT64, INT64)

    def _answer(self, question: Symbol) -> str:
        return self.number(question, FLOAT64)  # a question is not whole, so this is its own dtype and needs no cast

    def _numbers(self, values: Sequence[Any], dtype: DType) -> list[str]:
        return [self.number(value, dtype) for value in values]


class Arithmetic:
    """Nodes of one dtype, whose operands are names or numbers."""

    def __init__(self, out: Writer, dtype: DType) -> None:
        self.out, self.dtype = out, dtype

    def __call__(self, op_type: str, *operands: Any, **attributes: Any) -> str:
        names = (each if isinstance(each, str) else self.out.constant(each, self.dtype) for each in operands)
        return self.out.node(op_type, *names, **attributes)

    def truncated(self, name: str) -> str:
        return self.out.cast(self.out.cast(name, self.dtype, INT64), INT64, self.dtype)

    def rounded(self, name: str, dtype: DType) -> str:
        """As the nearest value of an unsigned dtype."""
        return self.out.cast(self("Clip", self("Add", name, 0.5), 0, dtype.white), self.dtype, dtype)
