"""Which pipelines can follow a route (see `engine.routes`), and keeping theirs for as long as no step changes."""

import contextlib
import copy
import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.nn.modules.module import _global_forward_hooks, _global_forward_pre_hooks

from .. import functional as F
from ..core import arguments
from ..core.arithmetic.borders import CONSTANT
from ..core.pixels import Memory
from ..core.roles import IMAGE, PLAIN, ROLE_OF_TYPE
from ..core.tensor_image import image_class
from ..cpu_kernels import route as moves
from ..engine import routes
from ..engine.batches import rectangle
from ..engine.border import source_of
from ..engine.evaluation import watch
from ..engine.routes import Route, RouteBuilder, Source
from ..engine.windows import Window
from ..functional.resizing import checked_size
from . import draws
from .base import run_step
from .conversion import PILToTensor, ToImage, ToPILImage, ToPureTensor, ToTensor
from .operator import Operator
from .per_type import fill_for
from .resizing import RandomResizedCrop, Resize, box_ranges, checked_ranges
from .sample import Sample, listened
from .values import ConvertImageDtype, Normalize, ToDtype
from .windows import CenterCrop, Pad, RandomCrop, RandomHorizontalFlip, RandomVerticalFlip

_CALLS_BEFORE_ROUTE = 2  # a pipeline that is made for one call does not repay the work


def _pad(step: Any, builder: RouteBuilder, padding: Any) -> None:
    amounts, border = arguments.left_top_right_bottom(padding), arguments.border(step.padding_mode)
    if min(amounts) < 0:
        raise NotImplementedError("negative padding")
    fill = arguments.fill_values(fill_for(builder.image, step.fill))
    builder.pad(amounts, border, fill if border == CONSTANT else (0,))


def _resize(step: Any, builder: RouteBuilder, size: Any, max_size: Any) -> None:
    size, max_size = checked_size(size, max_size)
    other_size = [side + 1 for side in builder.image._size()]
    with warnings.catch_warnings(action="error") if step.antialias is False else contextlib.nullcontext():
        resized = F.resize(builder.image, other_size, step.interpolation, None, step.antialias)
    if size and len(size) == 2:
        builder.resize(resized, moves.RESIZE, *size)
    else:
        builder.resize(resized, moves.SCALE, size[0] if size else 0, max_size or 0)


def _random_crop(step: RandomCrop, builder: RouteBuilder) -> None:
    if step.padding:
        left, right, top, bottom = step.padding
        _pad(step, builder, (left, top, right, bottom))
    builder.narrow(moves.RANDOM_CROP, *arguments.height_and_width("size", step.size))


def _random_resized_crop(step: RandomResizedCrop, builder: RouteBuilder) -> None:
    scale, log_ratio, ratio = box_ranges(*checked_ranges(step.scale, step.ratio))
    builder.narrow(moves.RANDOM_BOX, *np.float32(scale), *log_ratio, *ratio)  # type: ignore[arg-type,misc]
    _resize(step, builder, step.size, None)


def _same_for_every_pixel(step: Any, builder: RouteBuilder) -> None:
    if getattr(step, "inplace", False) and builder.only_moves():
        raise NotImplementedError("it may have to change the caller's image")
    builder.image = step.transform(builder.image, {})


STEPS: dict[type, Callable[[Any, RouteBuilder], None]] = {
    Pad: lambda step, builder: _pad(step, builder, step.padding),
    Resize: lambda step, builder: _resize(step, builder, step.size, step.max_size),
    RandomCrop: _random_crop,
    RandomResizedCrop: _random_resized_crop,
    CenterCrop: lambda step, builder: builder.narrow(moves.CENTER_CROP, *arguments.height_and_width("size", step.size)),
    RandomHorizontalFlip: lambda step, builder: builder.narrow(moves.FLIP_ACROSS, float(np.float32(step.p))),
    RandomVerticalFlip: lambda step, builder: builder.narrow(moves.FLIP_DOWN, float(np.float32(step.p))),
    **dict.fromkeys(
        (ToImage, ToTensor, PILToTensor, ToPILImage, ToPureTensor, ToDtype, ConvertImageDtype, Normalize),
        _same_for_every_pixel,
    ),
}
"""How each class adds itself to a route. A subclass may draw otherwise, so it does not count."""
SEQUENCES: set[type] = set()
"""The classes that only run their `transforms` in order."""


def _walk(step: Any) -> Iterator[Any]:
    yield step
    if type(step) in SEQUENCES:
        for inner in step.transforms:
            yield from _walk(inner)


def _plain(step: Any) -> bool:
    if type(step) not in STEPS and type(step) not in SEQUENCES:
        return False
    if step._modules or any(isinstance(value, torch.Tensor) for value in vars(step).values()):
        return False  # a ModuleList or a tensor can change without that showing in a copy
    return not (step._forward_hooks or step._forward_pre_hooks or step.layout or "forward" in vars(step))


def _frozen(attributes: dict[str, Any]) -> dict[str, Any]:
    """A copy that a later change to the step, to one of its lists or to its hooks no longer equals."""
    return {
        name: copy.deepcopy(value) if name == "fill" else copy.copy(value) if _mutable(name, value) else value
        for name, value in attributes.items()
    }


def _mutable(name: str, value: Any) -> bool:
    private = name[0] == "_" and name not in ("_forward_hooks", "_forward_pre_hooks")
    return not private and isinstance(value, (list, dict, np.ndarray, torch.Tensor))


class _Routes:
    """A pipeline's routes, one for each kind of image, and the state of its steps that they were made from."""

    def __init__(self, pipeline: Any) -> None:
        self.steps = list(_walk(pipeline))[1:]
        self.plain = _plain(pipeline) and all(map(_plain, self.steps))
        self.live = [vars(step) for step in ([pipeline, *self.steps] if self.plain else [pipeline])]
        self.devices = {step.device for step in (pipeline, *self.steps) if step.device} if self.plain else set()
        self.possible = self.plain and self.devices <= {"cpu"}
        """On the CPU."""
        self.frozen = list(map(_frozen, self.live))
        self.by_kind: dict[tuple[Any, ...], Route | None] = {}
        self.calls = 0
        self.operators: list[Operator] = []
        self.rest: Any = None
        """If the pipeline begins with `operators`, one of the steps after them, which may have routes of its own."""
        if not self.possible and _plain(pipeline) and pipeline.device is None:
            self.operators = list(itertools.takewhile(lambda step: isinstance(step, Operator), pipeline.transforms))
            if self.operators and (rest := pipeline.transforms[len(self.operators) :]):
                self.rest = type(pipeline)(rest)
        if self.possible:
            routes.kernel()  # with the first call's other kernels, not at some later one

    def route_for(self, image: Any, source: Source, on_gpu: bool = False) -> Route | None:
        if source.device is not None and not on_gpu:
            return None
        container = source.container
        kind = type(image), container.mode, container.layout, source.dtype, source.channels, image_class()
        try:
            return self.by_kind[kind]
        except KeyError:
            return self.by_kind.setdefault(kind, self.build(source))

    def build(self, source: Source) -> Route | None:
        if source.batch or (source.container.mode is None and getattr(source.container, "like", None) is not None):
            return None
        try:
            builder = RouteBuilder(source)
            for step in self.steps:
                if type(step) in STEPS:
                    STEPS[type(step)](step, builder)
            return builder.route()
        except (NotImplementedError, TypeError, ValueError, Warning):  # the ordinary way works, or says what is wrong
            return None


def routes_for(pipeline: Any, image: Any, on_gpu: bool = False) -> _Routes | None:
    """The pipeline's routes, if it can follow one now with an image like this."""
    role = ROLE_OF_TYPE[type(image)]
    if (role is not PLAIN and role is not IMAGE) or listened.listener is not None or watch.on_call is not None:
        return None
    try:
        known = pipeline._routes
        unchanged = known.live == known.frozen
    except (AttributeError, ValueError, RuntimeError):  # the first call; or an array, which has no one truth value
        unchanged = False
    if not unchanged:
        known = _Routes(pipeline)
        object.__setattr__(pipeline, "_routes", known)
    possible = known.plain and "cpu" not in known.devices if on_gpu else known.possible
    if not possible or (role is PLAIN and not 2 <= image.ndim <= 3):
        return None
    if torch.get_default_dtype() is not torch.float32 or _global_forward_hooks or _global_forward_pre_hooks:
        return None
    return known


def _cropped_memory(sample: Sample) -> Memory | None:
    """The sample as a view, if it is one image in memory that has at most been cropped."""
    if not sample.alone:
        return None
    image = sample.leaves[0]
    pixels, box = image.pixels, (0, 0, *image._size())
    if type(pixels) is Window and pixels.only_crops:
        box, pixels = (pixels.top, pixels.left, *box[2:]), pixels.source
    if type(pixels) is not Memory or pixels.container is not image.container:
        return None
    view = rectangle(pixels, *box)
    view.container = image.container
    return view


def _after_operators(known: _Routes, image: Any) -> Any:
    """An operator's code runs on every call. Where it only crops, the rest still follows its route."""
    rest = routes_for(known.rest, image)
    if rest is None or known.calls < _CALLS_BEFORE_ROUTE:
        known.calls += 1
        return None
    sample = Sample((image,), None)
    for step in known.operators:
        run_step(step, sample)
    source = _cropped_memory(sample)
    route = source and rest.route_for(source.value, source)
    if source and route and (result := route.run(source, draws.current_generator())) is not None:
        return result
    run_step(known.rest, sample)
    return sample.value()


def try_route(pipeline: Any, image: Any, generator: torch.Generator | None) -> Any:
    """The pipeline's result for one image, or None, with nothing drawn, if it must run the ordinary way."""
    known = routes_for(pipeline, image)
    if known is None:
        known = getattr(pipeline, "_routes", None)
        return None if known is None or known.rest is None or generator is not None else _after_operators(known, image)
    if known.calls < _CALLS_BEFORE_ROUTE:
        known.calls += 1
        return None
    if generator is None:
        generator = draws.current_generator()
    elif type(generator) is not torch.Generator or generator.device.type != "cpu":
        return None
    source = source_of(image, None)
    route = known.route_for(image, source)
    return route and route.run(source, generator)
