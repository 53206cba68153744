"""timm's crops, resizes and erasing, which draw from Python's generator."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from .. import functional as F
from ..core import arguments
from ..core.arguments import Fill
from ..core.geometry import central_box, centred
from ..core.interpolation import Interpolation, interpolation_name
from ..core.open_numbers import in_python
from ..core.roles import GEOMETRY
from ..engine.border import tag
from ..engine.program.stand_ins import lazily_in_python
from ..engine.tagged import TaggedArray
from ..functional.conversion import as_tensor
from ..pipeline import draws
from ..pipeline.base import Transform
from ..pipeline.global_random import python_random
from ..pipeline.sample import Params, Sample, query_size
from ..transforms.per_type import checked_fill, fill_for

Interpolations = Interpolation | Sequence[Interpolation]
"""One, or several to pick from at random."""


def checked_interpolations(given: Any) -> str | tuple[str, ...]:
    if arguments.is_sequence(given) and len(given):
        return tuple(map(interpolation_name, given))
    return interpolation_name(given)


def pick_interpolation(interpolations: Any, random: Any) -> str:
    return interpolation_name(random.choice(interpolations) if type(interpolations) is tuple else interpolations)


def _log_uniform(random: Any, bounds: Sequence[float]) -> float:
    return math.exp(random.uniform(math.log(bounds[0]), math.log(bounds[1])))


def _positive_pair(name: str, value: Any) -> tuple[float, float]:
    return arguments.number_pair(name, value, 1e-30, 1e30)


def _size_to_resize(flat_inputs: list[Any]) -> tuple[int, int]:
    height, width = query_size(flat_inputs)
    if not (height and width):
        raise ValueError(f"an image of {height} x {width} pixels has nothing to resize")
    return height, width


class TimmResizedCrop(Transform):
    """timm's `RandomResizedCropAndInterpolation`."""

    _draws_in_python = True
    _roles = GEOMETRY

    def __init__(
        self, size: Sequence[int], scale: Sequence[float], ratio: Sequence[float], interpolation: Interpolations
    ) -> None:
        super().__init__()
        self.size, self.interpolation = arguments.height_and_width("size", size), checked_interpolations(interpolation)
        self.scale, self.ratio = arguments.number_pair("scale", scale, 0, 1e30), _positive_pair("ratio", ratio)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        random, (height, width) = python_random(), _size_to_resize(flat_inputs)
        for _ in range(10):
            area, ratio = random.uniform(*self.scale) * (height * width), _log_uniform(random, self.ratio)
            rows, columns = round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))
            if rows <= height and columns <= width:
                top, left = random.randint(0, height - rows), random.randint(0, width - columns)
                box = min(top, height - 1), min(left, width - 1), rows or 1, columns or 1
                break
        else:
            box = central_box(height, width, min(self.ratio), max(self.ratio))
        return {"box": box, "interpolation": pick_interpolation(self.interpolation, random)}

    def transform(self, inpt: Any, params: Params) -> Any:
        top, left, height, width = params["box"]
        return F.resized_crop(inpt, top, left, height, width, self.size, params["interpolation"])


class TimmResizeKeepRatio(Transform):
    """Resize to cover `size` (`longest` 0) or to fit in it (`longest` 1), with chances of another scale and aspect."""

    _draws_in_python = True
    _roles = GEOMETRY

    def __init__(
        self,
        size: Sequence[int],
        longest: float,
        interpolation: Interpolations,
        random_scale_prob: float,
        random_scale_range: Sequence[float],
        random_scale_area: bool,
        random_aspect_prob: float,
        random_aspect_range: Sequence[float],
    ) -> None:
        super().__init__()
        self.size, self.interpolation = arguments.height_and_width("size", size), checked_interpolations(interpolation)
        self.longest = arguments.number("longest", longest, 0, 1)
        self.random_scale_prob = arguments.probability(random_scale_prob, "random_scale_prob")
        self.random_scale_range = _positive_pair("random_scale_range", random_scale_range)
        self.random_scale_area = arguments.flag("random_scale_area", random_scale_area)
        self.random_aspect_prob = arguments.probability(random_aspect_prob, "random_aspect_prob")
        self.random_aspect_range = _positive_pair("random_aspect_range", random_aspect_range)

    def _stretch(self, random: Any) -> float:
        """The factor by which the width grows and the height shrinks."""
        return math.sqrt(_log_uniform(random, self.random_aspect_range))

    def make_params(self, flat_inputs: list[Any]) -> Params:
        random, (height, width) = python_random(), _size_to_resize(flat_inputs)
        least, most = sorted((height / self.size[0], width / self.size[1]))
        shrink, scale, stretch = most * self.longest + least * (1 - self.longest), 1.0, 1.0
        if self.random_scale_prob > 0 and random.random() < self.random_scale_prob:
            scale = random.uniform(*self.random_scale_range)
            scale = 1 / math.sqrt(scale) if self.random_scale_area else scale
        if self.random_aspect_prob > 0 and random.random() < self.random_aspect_prob:
            stretch = self._stretch(random)
        size = max(round(height * (scale / stretch) / shrink), 1), max(round(width * (scale * stretch) / shrink), 1)
        return {"size": size, "interpolation": pick_interpolation(self.interpolation, random)}

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.resize(inpt, params["size"], params["interpolation"])


class _CropOrPad(Transform):
    """The part at "top" and "left" of the params, padded where it reaches outside."""

    _roles = GEOMETRY

    def __init__(self, size: Sequence[int], fill: Fill = 0, padding_mode: str = "constant") -> None:
        super().__init__()
        arguments.border(padding_mode)
        self.size, self.fill = arguments.height_and_width("size", size), checked_fill(fill)
        self.padding_mode = padding_mode

    def transform(self, inpt: Any, params: Params) -> Any:
        (height, width), (rows, columns), top, left = inpt._size(), self.size, params["top"], params["left"]
        padding = [max(amount, 0) for amount in (-left, -top, left + columns - width, top + rows - height)]
        padded = F.pad(inpt, padding, fill_for(inpt, self.fill), self.padding_mode)
        return F.crop(padded, max(top, 0), max(left, 0), rows, columns)


class TimmCenterCropOrPad(_CropOrPad):
    def make_params(self, flat_inputs: list[Any]) -> Params:
        top, left = map(centred, query_size(flat_inputs), self.size)
        return {"top": top, "left": left}


class TimmRandomCropOrPad(_CropOrPad):
    _draws_in_python = True

    def make_params(self, flat_inputs: list[Any]) -> Params:
        random = python_random()
        spare = (side - wanted for side, wanted in zip(query_size(flat_inputs), self.size, strict=True))
        top, left = (random.randint(0, abs(amount)) * (-1 if amount < 0 else 1) for amount in spare)
        return {"top": top, "left": left}


class TimmTrimBorder(Transform):
    _roles = GEOMETRY

    def __init__(self, border_size: int) -> None:
        super().__init__()
        self.border_size = arguments.integer("border_size", border_size, 0)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.pad(inpt, -self.border_size)


class _Noise(Transform):
    """Marks the place in a record where torch's generator starts to give the values that erase."""

    __name__, _recorded_as_state = "noise", True


_NOISE = _Noise()


@in_python
def _noise(shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    return torch.empty(shape, dtype=dtype, device="cpu").normal_(generator=draws.state.generator)


@lazily_in_python
def _each_erased(batch: TaggedArray, step: "TimmRandomErasing", boxes: Any) -> Any:
    images = zip(as_tensor(batch, torch.Tensor)._deliver(), boxes, strict=True)
    erased = torch.stack([step._erased(tag(image), own)._deliver() for image, own in images])
    return TaggedArray(tag(erased).pixels, batch.container)


class TimmRandomErasing(Transform):
    """Erase with zeros ("const"), a random colour ("rand") or noise ("pixel"). Each image of a batch draws anew."""

    _draws_in_python = True

    def __init__(
        self,
        probability: float,
        min_area: float,
        max_area: float,
        log_aspect_ratio: Sequence[float],
        mode: str,
        min_count: int,
        max_count: int,
        num_splits: int,
    ) -> None:
        super().__init__()
        if mode not in ("", "const", "rand", "pixel"):
            raise ValueError(f"mode must be 'const', 'rand' or 'pixel', got {mode!r}")
        self.probability, self.mode = arguments.probability(probability, "probability"), mode or "const"
        self.min_area, self.max_area = (arguments.number("an area", area, 0, 1e30) for area in (min_area, max_area))
        self.log_aspect_ratio = arguments.number_pair("log_aspect_ratio", log_aspect_ratio, -70, 70)
        self.min_count = arguments.integer("min_count", min_count, 0)
        self.max_count = arguments.integer("max_count", max_count, self.min_count)
        self.num_splits = arguments.integer("num_splits", num_splits, 0)

    def _boxes(self, height: int, width: int) -> list[list[int]]:
        random, boxes = python_random(), list[list[int]]()
        if random.random() > self.probability:
            return boxes
        count = self.min_count if self.min_count == self.max_count else random.randint(self.min_count, self.max_count)
        for _ in range(count):
            for _ in range(10):
                area = random.uniform(self.min_area, self.max_area) * (height * width) / count
                ratio = math.exp(random.uniform(*self.log_aspect_ratio))
                rows, columns = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
                if rows < height and columns < width:
                    boxes.append([random.randint(0, height - rows), random.randint(0, width - columns), rows, columns])
                    break
        return boxes

    def _draw(self, inputs: list[Any]) -> Params | None:
        size, batch = query_size(inputs), inputs[0].pixels.batch
        count = batch[0] if batch else 1
        clean = count // self.num_splits if batch and self.num_splits > 1 else 0
        boxes = [[] if index < clean else self._boxes(*size) for index in range(count)]
        return {"boxes": boxes} if any(boxes) else None

    def _run(self, sample: Sample) -> None:
        if sample.listener is None:
            return super()._run(sample)
        places = sample.take(self._roles, self)
        params = self._params(sample, [sample.leaves[i] for i in places])
        if params is not None and self.mode != "const":
            _NOISE._params(sample, [])
        return self._transform_leaves(sample, places, params)

    def _erased(self, image: TaggedArray, boxes: Sequence[Sequence[int]]) -> TaggedArray:
        channels, dtype = image.pixels.channels, image.pixels.dtype
        if self.mode != "const" and not dtype.is_float:
            raise TypeError(f"erasing with mode {self.mode!r} needs a float image, got dtype {dtype}")
        for top, left, rows, columns in boxes:
            values: Any = 0
            if self.mode != "const":
                values = _noise((channels, rows, columns) if self.mode == "pixel" else (channels, 1, 1), dtype.torch)
            image = F.erase(image, top, left, rows, columns, values)
        return image

    def transform(self, inpt: Any, params: Params) -> Any:
        boxes, batch = params["boxes"], inpt.pixels.batch
        if len(boxes) != (batch[0] if batch else 1):
            raise ValueError(f"boxes for {len(boxes)} images do not fit a batch of shape {batch}")
        return _each_erased(inpt, self, boxes) if batch else self._erased(inpt, boxes[0])
