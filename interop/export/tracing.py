"""Running a pipeline's steps on an image that has a shape and no pixels, to learn which primitives they state."""

import copy
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from ... import transforms as T
from ...core.addresses import Constants
from ...core.errors import InvalidArgument
from ...core.pixels import Memory, Pixels, lengths_of
from ...core.symbols import FREE, NEEDS_A_NUMBER, NotExportable, Symbol, chosen, explore
from ...core.views import Crops
from ...engine.arrays import View
from ...engine.border import takes_tagged_arrays
from ...engine.evaluation import watch
from ...engine.primitives.primitive import Primitive, lowers
from ...engine.primitives.resampling import Nearest, Resample
from ...engine.primitives.windows import Window
from ...engine.tagged import TaggedArray
from ...functional.conversion import as_tensor
from ...functional.multi_crop import corners_and_centre
from ...pipeline.base import RandomlyApplied, Transform
from ...pipeline.own_generators import own_states
from ...pipeline.recording import all_states, generators_restored
from ...pipeline.sample import Sample, listening, name_of, step_name
from ...transforms.branching import Selection

Images = list[TaggedArray]
_SIZES = ("top", "left", "height", "width")
_RANDOM = "is random"
_OPAQUE = (
    "is opaque: it needs the pixels themselves, as code does that is not made of pixmill's functions, and a slice "
    "that pads the channels or the batch"
)


class Given(Primitive):
    """A step's input. It hides the primitives `before` it, which the step must neither compute nor merge with."""

    __slots__ = ("before",)

    def __init__(self, before: Pixels) -> None:
        super().__init__(before)
        self.before, self.source = before, None  # type: ignore[assignment]


@lowers(Given)
def _refuse_to_compute(*_: Any) -> Any:
    raise NotExportable(_OPAQUE)


class MatrixProduct(Primitive):
    """`LinearTransformation`, which has no kernel and so no primitive of its own."""

    __slots__ = ("step",)
    step: Any


def _fields(pixels: Pixels) -> dict[str, Any]:
    names = (name for kind in type(pixels).__mro__ for name in getattr(kind, "__slots__", ()))
    return {name: getattr(pixels, name, None) for name in names if name not in (*_SIZES, "source", "batch")}


def unbroadcast(constant: Memory) -> np.ndarray:
    """The second input of a primitive, as CHW with a length of 1 wherever it repeats."""
    if constant.image_offsets is not None and constant.image_offsets.values.any():
        raise NotExportable("has a constant that varies along the batch")
    strides = constant.channel_stride, constant.row_stride, constant.pixel_stride
    shape = [length if stride else 1 for length, stride in zip(lengths_of(constant)[-3:], strides, strict=True)]
    return View(constant, constant.dtype, constant.origin, shape, strides).deliver(False)


def _equal(first: Any, second: Any) -> bool:
    if type(first) is type(second) is Constants:
        return first.values.tobytes() == second.values.tobytes()
    if type(first) is type(second) is Memory:
        return np.array_equal(unbroadcast(first), unbroadcast(second))
    return first is second or first == second


def _alike(first: Pixels, second: Pixels) -> bool:
    """Whether two primitives differ in nothing but their geometry and source."""
    if type(first) is not type(second) or type(first) is Given:
        return False
    return all(map(_equal, _fields(first).values(), _fields(second).values()))


def _can_idle(pixels: Pixels) -> bool:
    return type(pixels) in (Resample, Nearest) or (type(pixels) is Window and pixels.y_step == pixels.x_step == 1)


def _idle(like: Any, source: Pixels) -> Pixels:
    """A primitive like that one, which leaves `source` as it is."""
    idle = copy.copy(like)
    idle.source, idle.height, idle.width = source, source.height, source.width
    if type(idle) is Window:
        idle.top = idle.left = 0
    return idle


def _depth(pixels: Pixels) -> int:
    return 0 if pixels.source is None else 1 + _depth(pixels.source)


def _either(condition: Symbol, yes: Any, no: Any) -> Pixels:
    """One chain of primitives that does what `yes` does under the condition, and else what `no` does."""
    if yes is no:
        return yes
    if not _alike(yes, no):
        if _can_idle(yes) and yes.dtype is no.dtype and (_depth(yes) >= _depth(no) or not _can_idle(no)):
            no = _idle(yes, no)
        elif _can_idle(no) and yes.dtype is no.dtype:
            yes = _idle(no, yes)
        else:
            raise NotExportable("does different things to images of different sizes; give the spec a fixed size")
    both = copy.copy(yes)
    both.source = _either(condition, yes.source, no.source)
    for name in _SIZES if type(yes) is Window else _SIZES[2:]:
        setattr(both, name, chosen(condition, getattr(yes, name), getattr(no, name)))
    return both


def _merged(condition: Symbol, yes: Images, no: Images) -> Images:
    if [image.layout for image in yes] != [image.layout for image in no]:
        raise NotExportable("gives different results for images of different sizes; give the spec a fixed size")
    return [TaggedArray(_either(condition, a.pixels, b.pixels), a.container) for a, b in zip(yes, no, strict=True)]


@contextmanager
def _drawing_nothing(step: Any) -> Iterator[None]:
    before = all_states(), own_states(step)
    try:
        yield
    except (MemoryError, TypeError) as error:
        if (FREE if isinstance(error, MemoryError) else Symbol.__name__) not in str(error):
            raise
        raise NotExportable(_OPAQUE if isinstance(error, MemoryError) else NEEDS_A_NUMBER) from None
    finally:
        if (all_states(), own_states(step)) != before:
            raise NotExportable(_RANDOM)


def _in_sample(images: Images, work: Callable[[Sample], None]) -> Images:
    sample = Sample((images[0] if len(images) == 1 else Crops(images),), None)
    work(sample)
    if not all(isinstance(leaf, TaggedArray) for leaf in sample.leaves):
        raise NotExportable(_OPAQUE)
    if modes := {leaf.container.mode for leaf in sample.leaves} - {None, "L", "RGB"}:
        raise NotExportable(f"makes a PIL image of mode {modes.pop()!r}; only 'L' and 'RGB' can be exported")
    return sample.leaves


def _certainly(step: Transform, params: Any, sample: Sample) -> None:
    places = sample.take(step._roles, step)
    step._transform_leaves(sample, places, params or step.make_params([sample.leaves[i] for i in places]))


def _crops(step: Any, image: TaggedArray) -> tuple[TaggedArray, ...]:
    """Without the copy that lets real crops share their source."""
    mirror = [image._flipped(*((-1, 1) if step.vertical_flip else (1, -1)))] if isinstance(step, T.TenCrop) else []
    return tuple(crop for whole in (image, *mirror) for crop in corners_and_centre(whole, step.size))


def _product(step: Any, image: TaggedArray) -> TaggedArray:
    pixels = MatrixProduct(image.pixels)
    if pixels.channels * pixels.height * pixels.width != len(step.mean_vector):
        raise ValueError(f"it needs images of {len(step.mean_vector)} samples, got shape {image.shape}")
    pixels.step = step
    return image._with(pixels)


def _results(step: Any, images: Images) -> Images:
    if takes_tagged_arrays(step):
        return _in_sample(images, lambda sample: sample.become(step(sample.assembled())))
    if isinstance(step, (T.FiveCrop, T.TenCrop)):
        return [crop for image in images for crop in _crops(step, image)]
    if isinstance(step, T.LinearTransformation):
        return [_product(step, image) for image in images]
    if isinstance(step, T.PILToTensor):  # a served model gets an array where training had a PIL image
        return [as_tensor(image, torch.Tensor) if image.container.tensors is None else image for image in images]
    if isinstance(step, RandomlyApplied):
        return _in_sample(images, functools.partial(_certainly, step, None))
    if isinstance(step, T.GaussianBlur) and step.sigma[0] == step.sigma[1]:
        return _in_sample(images, functools.partial(_certainly, step, {"sigma": list(step.sigma)}))
    return _in_sample(images, step._run)


def _check_transparent(step: Any, images: Images) -> None:
    if takes_tagged_arrays(step):
        return
    is_ours = isinstance(step, Transform) and step._lazy and step._called_as_usual and not isinstance(step, T.Lambda)
    if not is_ours or step._forward_hooks or step._forward_pre_hooks:
        raise NotExportable("is opaque: it is code that pixmill cannot see into. An Operator can be exported")
    if isinstance(step, (RandomlyApplied, T.RandomApply)) and step.p not in (0, 1):
        raise NotExportable(_RANDOM)
    if (isinstance(step, Selection) and len(step.transforms) > 1) or step._recorded_as_state:
        raise NotExportable(_RANDOM)
    if step.layout is not None and not all(image.layout.endswith(step.layout) for image in images):
        raise NotExportable(f"has the layout {step.layout!r}, and its input {images[0].layout!r}")


def _traced(step: Any, images: Images, check: Callable[[Pixels], Any]) -> Images:
    try:
        _check_transparent(step, images)
        if isinstance(step, (RandomlyApplied, T.RandomApply)) and step.p == 0:
            return images
        if isinstance(step, T.MultiView):
            return [view for inner in step.transforms for view in _traced(inner, images, check)]
        if isinstance(step, (T.Compose, T.RandomApply, Selection)):
            for inner in step.transforms:
                images = _traced(inner, images, check)
            return images
        given = [TaggedArray(Given(image.pixels), image.container) for image in images]
        with _drawing_nothing(step):
            images = explore(lambda: _results(step, given), _merged)
        for image in images:
            check(image.pixels)
        return images
    except NotExportable as error:
        is_random = "Random" in step_name(step) and str(error) == NEEDS_A_NUMBER
        raise InvalidArgument(f"cannot export {name_of(step)} to ONNX: it {_RANDOM if is_random else error}") from None


def traced(pipeline: Any, image: TaggedArray, check: Callable[[Pixels], Any]) -> Images:
    """The pipeline's results, uncomputed. `check` gets those of each step, so that a refusal can name that step."""
    previous, watch.on_read = watch.on_read, _refuse_to_compute
    try:
        with generators_restored(), listening(None):
            return _traced(pipeline, [image], check)
    finally:
        watch.on_read = previous
