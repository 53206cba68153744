"""`explain` for a processor: the kernels of a call, or why the original does it."""

import functools
from typing import Any

import PIL.Image

from ...pipeline.explain import Explanation, narrated
from .accelerated import Accelerated, converted_call, image_processors_in, why_not_accelerated
from .checking import BAD_INPUT
from .classes import Unsupported, is_image_processor


def _reason_or_kernels(processor: Any, inputs: tuple[Any, ...], options: dict[str, Any]) -> str | Explanation:
    if reason := why_not_accelerated(processor):
        return reason
    if not isinstance(processor, Accelerated):
        return "it has not been through pixmill.accelerate"
    call = functools.partial(converted_call, processor, inputs, options)
    try:
        call()  # the check is made now, so that its kernels are not told of
        return narrated(processor, call, type(processor).__name__)
    except BAD_INPUT as error:
        return str(error) if isinstance(error, Unsupported) else f"the call raises {error!r}"


def _explained(processor: Any, inputs: tuple[Any, ...], options: dict[str, Any]) -> Explanation:
    name = type(processor).__name__
    if not inputs and options.keys().isdisjoint(("images", "videos")):
        picture = PIL.Image.new("RGB", (640, 480))
        inputs = ([picture, picture] if "Video" in name else picture,)
    found = _reason_or_kernels(processor, inputs, options)
    if isinstance(found, Explanation):
        found.taken_over = [name]
        return found
    explanation = Explanation(line := f"the original {name} does the work, as {found}")
    explanation.taken_over, explanation.left, explanation.kernel_calls = [], [line], 0
    explanation.cuts, explanation.foreign_steps = [], [name]
    return explanation


def explain_processor(processor: Any, inputs: tuple[Any, ...], options: dict[str, Any]) -> Explanation:
    """Without images it tries a blank one. A multimodal processor's inputs go to its image processor."""
    if is_image_processor(processor):
        return _explained(processor, inputs, options)
    held = image_processors_in(processor)
    wanted = "video_processor" if "videos" in options else "image_processor"
    if not held:
        raise TypeError(f"explain needs a processor of images, and this {type(processor).__name__} holds none")
    options = {name: value for name, value in options.items() if name != "text"}
    return _explained(held.get(wanted) or next(iter(held.values())), inputs, options)
