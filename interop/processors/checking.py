"""A conversion that checks itself against the original, and gives its results in the original's types."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from ...core.errors import DeviceUnavailable
from ...engine.evaluation import unwatched
from .classes import Unsupported
from .conversion import Conversion

BAD_INPUT = (Unsupported, DeviceUnavailable, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
"""After one of these the original does the call, and raises its own error if the input is at fault."""
_TENSORS = frozenset({torch.Tensor})
_ROUNDING = 1e-3
"""Of float32 arithmetic, in levels."""


def difference(ours: Any, theirs: Any, tolerance: float, name: str = "the result") -> str | None:
    """How two results differ, in words. Pixels may be `tolerance` apart; all else must be equal, types included."""
    if type(ours) is not type(theirs):
        return f"{name} is a {type(ours).__name__}, not a {type(theirs).__name__}"
    if isinstance(theirs, Mapping):
        if list(ours) != list(theirs):
            return f"{name} has the keys {list(ours)}, not {list(theirs)}"
        parts = ((ours[key], theirs[key], tolerance if "pixel_values" in key else 0, key) for key in theirs)
    elif isinstance(theirs, (list, tuple)):
        if len(ours) != len(theirs):
            return f"{name} has {len(ours)} entries, not {len(theirs)}"
        parts = ((*pair, tolerance, name) for pair in zip(ours, theirs, strict=True))
    elif isinstance(theirs, (torch.Tensor, np.ndarray)):
        if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
            return f"{name} is {ours.dtype} {tuple(ours.shape)}, not {theirs.dtype} {tuple(theirs.shape)}"
        first, second = torch.as_tensor(ours), torch.as_tensor(theirs)
        if torch.equal(first, second):
            return None
        distance = (first - second if first.is_floating_point() else first.long() - second.long()).abs_().max().item()
        return None if distance <= tolerance else f"{name} is off by {distance:.3g}"
    else:
        return None if ours == theirs else f"{name} is {ours!r}, not {theirs!r}"
    return next(filter(None, (difference(*part) for part in parts)), None)


def tolerance_of(conversion: Conversion) -> float:
    """One level. Pillow rounds its weights otherwise than torch, which can add up to two over both axes."""
    return conversion.level() * ((2 if conversion.like_pillow else 1) + _ROUNDING)


def _as_arrays(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_arrays, value))
    return value.numpy() if isinstance(value, torch.Tensor) else value


def _finisher(theirs: Any) -> Callable[[Any], Any] | None:
    """What gives an entry the types that the original's has, where `return_tensors` does not see to that."""
    first = theirs
    while isinstance(first, list) and first:
        first = first[0]
    if isinstance(first, np.ndarray):
        return (lambda ours: _as_arrays(list(ours))) if isinstance(theirs, list) else _as_arrays
    return list if isinstance(theirs, list) else None


class Checked:
    def __init__(self, conversion: Conversion, arguments: Mapping[str, Any], calls_to_wait: int) -> None:
        """The original does the first `calls_to_wait` calls, and the check is put off until after them."""
        self.conversion, self.arguments, self._calls_to_wait = conversion, arguments, calls_to_wait
        device = conversion.options.device
        self.device = None if device is None or conversion.like_pillow else str(device)
        if self.device is not None and self.device.partition(":")[0] not in ("cpu", "cuda"):
            raise Unsupported(f"pixmill has no back end for device {device!r}")
        self._faults: dict[Any, str | None] = {}
        self._empty: Any = None
        """A `BatchFeature` with no entry."""
        self._finishers: dict[str, Any] = {}

    def __call__(self, given: Any, inputs: Mapping[str, Any]) -> Any:
        images = self.conversion.images_in(given)
        forms = self.conversion.forms_in(images)
        if len(forms) != 1:
            raise Unsupported("the images differ in dtype or number of channels" if forms else "there is no image")
        self.check(forms.pop(), inputs)
        return self._result(images, self.device, inputs)

    def _result(self, images: list[Any], device: str | None, inputs: Mapping[str, Any]) -> Any:
        data, tensor_type = self.conversion(images, device, **inputs), self.conversion.options.return_tensors
        empty = self._empty
        if tensor_type == "pt" and _TENSORS.issuperset(map(type, data.values())):
            result = object.__new__(type(empty))  # its constructor takes a tenth of a small call's time
            vars(result).update(vars(empty), data=data)
            return result
        for key, value in data.items():
            if finish := self._finishers.get(key):
                data[key] = finish(value)
        return self.conversion.batch_feature(type(empty), data)

    def check(self, form: tuple[str, int], inputs: Mapping[str, Any]) -> None:
        """Raise `Unsupported` unless probes of that dtype and number of channels give the original's results."""
        key = form, *inputs
        if key not in self._faults:
            if self._calls_to_wait > 0:
                self._calls_to_wait -= 1
                raise Unsupported("its options keep changing, and these have been used too seldom to be worth a check")
            with unwatched():
                self._faults[key] = self._fault(form, inputs)
        if fault := self._faults[key]:
            raise Unsupported(fault)

    def _fault(self, form: tuple[str, int], inputs: Mapping[str, Any]) -> str | None:
        conversion = self.conversion
        if form not in (("uint8", 1), ("uint8", 3)) and (conversion.like_pillow or form[0] not in ("uint8", "float32")):
            return f"the images are {form[0]} with {form[1]} channels"
        original = conversion.processor.preprocess
        arguments = {**self.arguments, "device": "cpu"} if self.device else self.arguments
        refusals = []
        probes = conversion.probes(form, inputs)
        for given, others in probes:
            try:
                theirs = original(given, **others, **arguments)
            except Exception as error:  # such as for two sizes in one tensor
                refusals.append(f"the original refuses the probe images: {error}")
                continue
            self._empty = type(theirs)()
            self._finishers |= {key: _finisher(value) for key, value in theirs.items()}
            try:
                ours = self._result(conversion.images_in(given), None, others)
            except Unsupported as reason:
                return str(reason)
            except BAD_INPUT as error:
                return self._warned(f"pixmill raises {error!r}")
            if found := difference(ours, theirs, tolerance_of(conversion)):
                return self._warned(found)
        return refusals[0] if len(refusals) == len(probes) else None

    def _warned(self, found: str) -> str:
        fault = f"the check against the original failed on a probe image: {found}"
        warnings.warn(f"{type(self.conversion.processor).__name__} is not accelerated, as {fault}", stacklevel=2)
        return fault
