"""The quick ways through `submit`, for a plan of one input and one output."""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ...core.containers import empty_tensor, tensor_container
from ...core.pixels import address_of
from ...cpu_kernels import submission
from .replay import Replay
from .slots import Slot, check_apart, mark_changed, origin_of

Submit = Callable[[Any, Any], Any]

_BRIEF = 1 << 14
"""So few samples take less time than handing over the GIL and waiting for it."""
_METH_FASTCALL, _C_CONTIGUOUS, _WRITEABLE = 0x80, 0x1, 0x400
_KIND_OFFSET = object.__basicsize__ - 8


def _changed(tensor: torch.Tensor) -> torch.Tensor:
    mark_changed((tensor,))
    return tensor


def submitter(
    source: Slot, result: Slot, allocate: Callable[[], tuple[Any, int]], run: Callable[[Any, Any, int, int], None]
) -> Submit:
    def submit(x: Any, out: Any) -> Any:
        start = source.address(x)
        if out is None:
            out, place = allocate()
            run(x, out, start, place)
            return out
        place = result.address(out)
        if -result.size < place - start < source.size:
            check_apart((source, result), (start, place))
        run(x, out, start, place)
        return out if isinstance(out, np.ndarray) else _changed(out)

    return submit


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def _arrays_are_as_expected() -> bool:
    probe = np.zeros((2, 3), np.int16)
    struct = submission.ArrayStruct.packing
    kind, data, ndim, _, _, _, dtype, flags = struct.unpack(ctypes.string_at(id(probe) + _KIND_OFFSET, struct.size))
    found = kind, data, ndim & 0xFFFFFFFF, dtype, flags & 0xFFFF
    return found == (id(np.ndarray), probe.ctypes.data, 2, id(probe.dtype), probe.flags.num)


@functools.cache
def _builtins() -> tuple[Callable[[bytes, Any], Submit], list[Any]] | None:
    """What makes a built-in function of a packed `Submitter` and an object for it to hold; and its `Interpreter`."""
    api = getattr(ctypes, "pythonapi", None)
    names = "PyCFunction_NewEx", *submission.Interpreter.fields
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    if api is None or not (has_gil and all(hasattr(api, name) for name in names) and _arrays_are_as_expected()):
        return None
    function = submission.submit.address(bytes.__basicsize__ - 1)
    definition = ctypes.pointer(_MethodDef(b"submit", function, _METH_FASTCALL))
    # Python reads the definition until it has freed the last function, which may be after this module has gone.
    ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", api))(definition)
    new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.py_object)((names[0], api))
    return functools.partial(new, definition), [ctypes.cast(api[name], ctypes.c_void_p).value for name in names[1:]]


def compiled(otherwise: Submit, source: Slot, result: Slot, kind: type, replay: Replay) -> Submit:
    """`otherwise`, with a compiled submit in front of it if the image is tiny. `kind` is the result's class."""
    is_array = kind is np.ndarray
    suits = replay.samples < _BRIEF and source.size and result.size and (is_array or tensor_container(kind, 3).bare)
    if not suits or (found := _builtins()) is None or (tasks := replay.tasks_apart()) is None:
        return otherwise
    allocate: Callable[[], Any]
    if is_array:
        allocate = functools.partial(np.empty, result.shape, result.numpy)
    else:
        allocate = functools.partial(empty_tensor, result.shape, result.strides, result.dtype.torch)
    fields, held = [*found[1], tasks.address, _KIND_OFFSET], [tasks]
    for slot, flags in ((source, _C_CONTIGUOUS), (result, _C_CONTIGUOUS | _WRITEABLE)):
        shape = np.array(slot.shape, np.int64)
        fields += id(slot), slot.size, len(shape), address_of(shape), id(slot.numpy), flags
        held += slot, shape  # type: ignore[arg-type]
    names = map(sys.intern, ("like_the_last", "data_ptr", "__class__"))
    result_class = None if is_array or kind is torch.Tensor else kind
    objects = None, True, np.ndarray, torch.Tensor, *names, origin_of, allocate, result_class, _changed, otherwise
    return found[0](submission.Submitter.packing.pack(*fields, *map(id, objects)), (held, objects))
