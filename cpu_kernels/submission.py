"""A whole submit of a tiny image, as a built-in function: in Python, its checks would take longer than its kernels.

It knows the usual inputs and outputs at a glance. Anything else, errors included, it leaves to the submit in Python.
It keeps the GIL throughout, so one workspace serves all threads.
"""

import numpy as np

from .prepared import run_chain
from .toolchain.compiler import inline, subroutine
from .toolchain.kernel import Kernel
from .toolchain.pointers import address_of, call_address, on_stack, pointer
from .toolchain.records import STATIC, Int64s, Record, record_at


class Interpreter(Record):
    """The addresses of these functions of Python's C interface."""

    PyObject_Vectorcall: int
    PyObject_VectorcallMethod: int
    PyObject_SetAttr: int
    PyLong_AsVoidPtr: int
    PyErr_Clear: int
    PyErr_Occurred: int
    Py_IncRef: int
    Py_DecRef: int


class ArrayStruct(Record):
    """The end of an object's header, and what follows it in a NumPy array. `ndim` and `flags` have 32 bits."""

    kind: int
    data: int
    ndim: int
    shape: Int64s
    strides: int
    base: int
    dtype: int
    flags: int


class Expected(Record):
    slot: int
    """An object with the method `Submitter.fits`, which judges all but arrays."""
    size: int
    ndim: int
    shape: Int64s
    dtype: int
    flags: int


class Submitter(Record):
    """Apart from `task` and `kind_offset`, the integers are the addresses of Python's objects."""

    python: Interpreter
    task: int
    kind_offset: int
    source: Expected
    result: Expected
    none: int
    true: int
    ndarray: int
    tensor: int
    fits: int
    data_ptr: int
    class_name: int
    """Three names: `Expected.slot`'s method, "data_ptr" and "__class__"."""
    origin_of: int
    allocate: int
    result_class: int
    """What a new tensor's class becomes, or None."""
    mark_changed: int
    otherwise: int


class BytesObject(Record):
    header: int = STATIC


submitter_at, array_at = record_at(Submitter), record_at(ArrayStruct)


@subroutine
def _origin(self: Submitter, value: int) -> int:
    """Of an array or a tensor. 0 if it has none."""
    python, array, arguments = self.python, array_at(value + self.kind_offset), on_stack(np.int64, 8)
    if array.kind == self.ndarray:
        return int(array.data)
    arguments[0] = value
    if array.kind == self.tensor:
        number = call_address(python.PyObject_VectorcallMethod, self.data_ptr, arguments, 1, 0)
    else:
        number = call_address(python.PyObject_Vectorcall, self.origin_of, arguments, 1, 0)
    origin = call_address(python.PyLong_AsVoidPtr, number) if number else 0
    call_address(python.Py_DecRef, number)
    return int(origin)


@subroutine
def _origin_if_fitting(self: Submitter, expected: Expected, value: int) -> int:
    array = array_at(value + self.kind_offset)
    if array.kind != self.ndarray:
        arguments = on_stack(np.int64, 16)
        arguments[0], arguments[1] = expected.slot, value
        answer = call_address(self.python.PyObject_VectorcallMethod, self.fits, arguments, 2, 0)
        call_address(self.python.Py_DecRef, answer)
        return _origin(self, value) if answer == self.true else 0
    if np.int32(array.ndim) != expected.ndim or array.dtype != expected.dtype:
        return 0
    for axis in range(expected.ndim):
        if array.shape[axis] != expected.shape[axis]:
            return 0
    return int(array.data) if array.flags & expected.flags == expected.flags else 0


@subroutine
def _ran(self: Submitter, start: int, place: int) -> bool:
    if not (place and self.task) or -self.result.size < place - start < self.source.size:
        return False
    buffers = on_stack(np.int64, 16)
    buffers[0], buffers[1] = start, place
    if run_chain(self.task, buffers):
        self.task = 0  # a job that has failed cannot run again
    return bool(self.task != 0)


@inline
def _into_new(self: Submitter, start: int) -> int:
    python = self.python
    out = call_address(python.PyObject_Vectorcall, self.allocate, 0, 0, 0)
    if not out:
        call_address(python.PyErr_Clear)
    elif _ran(self, start, _origin(self, out)):
        if self.result_class != self.none:
            call_address(python.PyObject_SetAttr, out, self.class_name, self.result_class)
        return int(out)
    call_address(python.Py_DecRef, out)
    return 0


@Kernel
def submit(self: BytesObject, arguments: int, _: int) -> int:
    """A `METH_FASTCALL` function of `x` and `out`, whose own object holds a `Submitter`."""
    submitter, given = submitter_at(address_of(self) + self.header), pointer(arguments, np.int64)
    python, out = submitter.python, given[1]
    start = _origin_if_fitting(submitter, submitter.source, given[0])
    if start and out == submitter.none:
        made = _into_new(submitter, start)
        if made:
            return made
    elif start and _ran(submitter, start, _origin_if_fitting(submitter, submitter.result, out)):
        if array_at(out + submitter.kind_offset).kind != submitter.ndarray:
            return call_address(python.PyObject_Vectorcall, submitter.mark_changed, given + 1, 1, 0)
        call_address(python.Py_IncRef, out)
        return int(out)
    if call_address(python.PyErr_Occurred):
        return 0
    return int(call_address(python.PyObject_Vectorcall, submitter.otherwise, given, 2, 0))
