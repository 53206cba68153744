"""When torch must see the work on a tensor, so that no kernel of ours may do it.

torch *intercepts* all operations of a thread while it traces, fakes or transforms them: under `torch.compile`,
`torch.export`, `make_fx`, `torch.jit.trace`, `FakeTensorMode` and `torch.func`.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import _C, is_grad_enabled
from torch._C import (
    _are_functorch_transforms_active,
    _functorch,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad

from .errors import NoTorchForm
from .switches import switched

_MODES = _C._TorchDispatchModeKey


class _State(threading.local):
    aside = False


_state = _State()


def _writes_graph() -> bool:
    mode = _C._get_dispatch_mode(_MODES.PROXY) or torch._ops._get_dispatch_mode_pre_dispatch(_MODES.PROXY)
    return mode is not None or _is_tracing()


def is_intercepted() -> bool:
    """Every call asks this, so the first line rules out the usual case. Modes that only watch do not count."""
    if _is_tracing() or _are_functorch_transforms_active():
        return not _state.aside
    if not (_len_torch_dispatch_stack() or _is_torch_function_mode_enabled()) or _state.aside:
        return False
    return _writes_graph() or any(map(_C._get_dispatch_mode, (_MODES.FAKE, _MODES.FUNCTIONAL)))


def is_recorded() -> bool:
    """Whether the operations go into a graph, in which whatever Python has decided is a constant."""
    return is_intercepted() and (_writes_graph() or torch._guards.TracingContext.try_get() is not None)


@contextmanager
def aside() -> Iterator[None]:
    """Within, torch computes on real tensors and records nothing. For draws, and for tables that are kept."""
    if not is_intercepted():
        yield
        return
    trace = _C._get_tracing_state()
    with switched(_state, "aside", True), _C._DisableTorchDispatch(), _C._DisableFuncTorch(), _C.DisableTorchFunction():
        try:
            _C._set_tracing_state(None)  # type: ignore[attr-defined]
            yield
        finally:
            _C._set_tracing_state(trace)  # type: ignore[attr-defined]


def has_tangents() -> bool:
    """Whether forward-mode differentiation is on."""
    return forward_ad._current_level >= 0


def has_derivative(tensor: torch.Tensor) -> bool:
    """Whether it needs a gradient or carries a tangent, for any of the `torch.func` transforms that have wrapped it."""
    if not _functorch.is_batchedtensor(tensor):
        if tensor.requires_grad and is_grad_enabled():
            return True
        if has_tangents() and forward_ad.unpack_dual(tensor).tangent is not None:
            return True
    return _functorch.is_functorch_wrapped_tensor(tensor) and has_derivative(_functorch.get_unwrapped(tensor))


def is_wrapper(kind: type[torch.Tensor]) -> bool:
    """Whether the class computes for itself, as a fake or a distributed tensor does."""
    return kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def unmarked(tensor: torch.Tensor) -> torch.Tensor:
    """A view without the class that marks an image or a mask. A trace would take `as_subclass` for a constant."""
    if type(tensor) is torch.Tensor or is_wrapper(type(tensor)):
        return tensor
    with _C.DisableTorchFunctionSubclass():
        return tensor[...]


def needs_torch(tensor: torch.Tensor) -> bool:
    """Whether only torch's own operations may read it."""
    if is_intercepted() or not (tensor.is_cpu or tensor.is_cuda):
        return True
    if (tensor.requires_grad or forward_ad._current_level >= 0) and has_derivative(tensor):
        return True
    return type(tensor) is not torch.Tensor and is_wrapper(type(tensor))


def check_has_values(tensor: torch.Tensor, reader: str) -> None:
    """Before code that is not torch's reads a tensor on any device."""
    if has_derivative(tensor):
        raise NoTorchForm(f"{reader} has no derivative, and the tensor needs a gradient; detach it if none is wanted")
    if is_intercepted() or tensor.is_meta or is_wrapper(type(tensor)):
        raise NoTorchForm(f"{reader} needs the values of a tensor, and cannot take a traced, fake or meta one")


def why_no_draw(step: str) -> NoTorchForm | None:
    """The error to raise, if any, for a draw. That is made once, in Python."""
    if is_recorded():
        return NoTorchForm(
            f"{step} is random, and a trace would repeat one draw for ever; leave it out of the trace, or use "
            "torch.compile without fullgraph=True"
        )
    for level in _functorch.get_interpreter_stack() or ():
        is_vmap = level.key() == _functorch.TransformType.Vmap
        if is_vmap and _functorch.CVmapInterpreterPtr(level).randomness() != _functorch.RandomnessType.Same:
            return NoTorchForm(f"{step} draws once for a call, so vmap needs randomness='same'; or use PerSample")
    return None
