"""A processor as one step of ours, for `plan` and `to_onnx`. The step gives an image's `pixel_values`."""

from typing import Any

from ... import functional as F
from ...core.errors import InvalidArgument
from ...core.spec import Spec
from ...pipeline.plans.plans import CONVERTERS
from .accelerated import accelerated_processor, conversion_for, why_not_accelerated
from .checking import Checked, difference, tolerance_of
from .classes import Unsupported, is_image_processor, is_patch, is_processor
from .running import Preprocess


class Served(Preprocess):
    """There is no original at hand to convert a mode, so it takes RGB, and grey if that would be made RGB."""

    takes_grey = False

    def transform(self, inpt: Any, params: dict[str, Any]) -> Any:
        mode, channels = inpt.container.mode, inpt.pixels.channels
        if mode not in (None, "RGB", "L") or not (channels == 3 or (channels == 1 and self.takes_grey)):
            given = f"mode {mode!r}" if mode else f"{channels} channels"
            raise InvalidArgument(f"{self.__name__} needs RGB images here, got {given}")
        return super().transform(F.grayscale_to_rgb(inpt), params)


def _check_served(checked: Checked, form: tuple[str, int]) -> None:
    """Beyond the usual check, the original's pixels for one image must be those of the family's `steps`."""
    checked.check(form, {})
    conversion = checked.conversion
    for given, _ in conversion.probes(form, {}):
        (image,) = conversion.images_in(given[:1])
        try:
            theirs = conversion.processor(given[:1], **checked.arguments)["pixel_values"]
        except ValueError:  # such as for an image that is larger than the size to pad it to
            continue
        if difference(conversion.step.run_on([image], None), theirs, tolerance_of(conversion)):
            raise Unsupported("it makes patches, tiles or crops, where one picture of an image is needed")


def as_step(processor: Any, spec: Spec) -> Any:
    """Anything but a processor comes back as it is."""
    if not is_processor(processor):
        return processor
    name = type(processor).__name__
    try:
        if not is_image_processor(processor):
            raise Unsupported("it takes more than images; pass its image_processor")
        if reason := why_not_accelerated(processor):
            raise Unsupported(reason)
        if is_patch(type(processor).__call__):
            raise Unsupported("its __call__ is the user's")
        fast = accelerated_processor(processor)
        if fast._family.nested or fast._parameters[0] != "images":
            raise Unsupported("it takes groups of images or videos, where one picture of an image is needed")
        checked = conversion_for(fast, {"return_tensors": "pt", "device": "cpu"})
        _check_served(checked, (spec._item.name, 3))
    except Unsupported as reason:
        raise InvalidArgument(f"cannot plan or export {name}, as {reason}") from None
    step = Served(name, checked.conversion.steps)
    step.takes_grey = bool(checked.conversion.options.do_convert_rgb)
    return step


CONVERTERS.append(as_step)
