"""A processor's work for one set of options. This is the work of transformers' base class, which families vary."""

import inspect
import math
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import PIL.Image
import torch

from ... import functional as F
from ...core.arithmetic.geometry import AS_PILLOW
from ...core.dtypes import FLOAT32
from ...core.open_numbers import in_python
from ...engine.primitives.resampling import Nearest, pillow_filters_down_first
from ...engine.primitives.values import cast
from ...engine.tagged import TaggedArray
from ...functional.values import multiplied
from ..loaders.copies import copy_with
from .classes import BACK_ENDS, Unsupported, back_end_of, converts, helper
from .inputs import form_of, is_rgb, prepared, size_of
from .running import Preprocess, lazily, written

Size = tuple[int, int]
_FILTERS = {0: "nearest-exact", 1: "lanczos", 2: "bilinear", 3: "bicubic", 4: "box", 5: "hamming"}
"""By Pillow's numbers."""
_PILLOW_MAJOR = int(PIL.__version__.partition(".")[0])
_RESIZING = "do_resize", "size", "default_to_square", "resample", "interpolation"
_VALUES = "do_convert_rgb", "do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std"
_FRAMING = "do_center_crop", "crop_size", "do_pad", "pad_size"
_FORMATS = "data_format", "input_data_format", "device", "return_tensors", "disable_grouping", "image_seq_length"
_PROBE_SIZES = [(45, 61)], [(150, 1400)], [(331, 250), (45, 61)]
"""The images of each call of the check. Most processors enlarge the first and shrink the others."""


class Options(types.SimpleNamespace):
    """What the original's `_preprocess` would get. An option that it would not get is None."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)


def interpolation_of(resample: Any) -> str:
    """For one of Pillow's filters or of torchvision's."""
    return "bilinear" if resample is None else _FILTERS[resample] if isinstance(resample, int) else resample.value


def largest(images: Sequence[TaggedArray]) -> Size:
    return max(image.pixels.height for image in images), max(image.pixels.width for image in images)


@converts(*BACK_ENDS)
class Conversion:
    """Resize, crop, rescale, normalise and pad. Any method may raise `Unsupported`, and the original does the call."""

    understands: ClassVar[frozenset[str]] = frozenset({*_RESIZING, *_VALUES, *_FRAMING, *_FORMATS})
    """The options that the family follows, or knows to change nothing."""
    ignores: ClassVar[tuple[str, ...]] = ()
    """Options of the base class that the family's original pays no heed to. They are None in `options`."""
    inputs: ClassVar[tuple[str, ...]] = ()
    """The arguments that are data and no options, such as label maps. `__call__` gets those that are not None."""
    antialias: ClassVar[bool] = True
    resizes_floats: ClassVar[bool] = False
    """Whether the original rescales first, and so does not round or clip what it resizes."""
    pads_to_largest: ClassVar[bool] = True
    """Whether `do_pad` without a `pad_size` gives all images of a call one size."""
    nested: ClassVar[bool] = False
    """Whether the original groups its images into a list for each sample."""

    def __init__(self, processor: Any, arguments: Mapping[str, Any]) -> None:
        self.processor = processor
        """A copy of the original that never changes, to ask for sizes and the like."""
        self.options = Options(**self.options_for(arguments) | dict.fromkeys(self.ignores))
        self.like_pillow = back_end_of(type(processor)) == "pil"
        self.interpolation = interpolation_of(self.options.interpolation or self.options.resample)
        self.step = Preprocess(type(processor).__name__, self.steps)
        self._check_understood(arguments)

    def options_for(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The original checks a call's arguments and adds its attributes, and is stopped before it reads an image."""
        if not hasattr(self.processor, "_preprocess_image_like_inputs"):
            raise Unsupported("this version of transformers is older than those that pixmill converts")
        stopped = copy_with(self.processor, _preprocess_image_like_inputs=lambda *inputs, **options: options)
        return stopped.preprocess(None, **arguments)

    def _check_understood(self, arguments: Mapping[str, Any]) -> None:
        readers = (getattr(self.processor, name, None) for name in ("_preprocess", "_preprocess_image_like_inputs"))
        read = {name for reader in readers if reader for name in inspect.signature(reader).parameters}
        in_use = {name for name, value in vars(self.options).items() if name in read and value}
        given = {name for name, value in arguments.items() if value is not None}
        if unknown := (in_use | given) - self.understands:
            raise Unsupported(f"pixmill does not know the argument {', '.join(sorted(unknown))}")

    # A call

    def images_in(self, given: Any) -> list[Any]:
        """What the call was given, as a list of PIL images, HWC arrays and CHW tensors."""
        if not self.nested and is_rgb(given):
            return [given]
        return prepared(self.processor, self.processor._prepare_images_structure(given), self.options)

    def forms_in(self, images: list[Any]) -> set[tuple[str, int]]:
        """The dtypes and numbers of channels. Each is checked against the original when it is first met."""
        return set(map(form_of, [image for group in images for image in group] if self.nested else images))

    def __call__(self, images: list[Any], device: str | None) -> dict[str, Any]:
        """The entries of the `BatchFeature`. A stacked tensor stands for a list too, and a tensor for an array."""
        return {"pixel_values": self.pixel_values(images, device)}

    def batch_feature(self, kind: Any, data: dict[str, Any]) -> Any:
        return kind(data, tensor_type=self.options.return_tensors)

    def pixel_values(self, images: list[Any], device: str | None) -> Any:
        if len(images) > 1 and self.pads_to_largest and self.options.do_pad and self.options.pad_size is None:
            results = list(map(self.steps, lazily(images, device)))
            size = largest(results)
            return written([self.padded(result, size) for result in results])
        return self.step.run_on(images, device)

    # One image. These methods are traced into a program, so sizes may be open numbers.

    def steps(self, image: TaggedArray) -> TaggedArray:
        """All that is done to an image whatever the others are."""
        return self.padded(self.normalized(self.cropped(self.resized(image))), self.pad_size())

    def resized(self, image: TaggedArray) -> TaggedArray:
        return self.resized_to(image, self.size_for(*image._size())) if self.options.do_resize else image

    def shorter_side(self) -> int | None:
        """The length that it is resized to, if nothing else decides the size."""
        size = self.options.size
        return size.shortest_edge if self.options.do_resize and size and not size.longest_edge else None

    def size_for(self, height: int, width: int) -> Size | int:
        """A height and a width, or the shorter side."""
        size = self.options.size
        if size.shortest_edge and size.longest_edge:
            return self.ask("get_size_with_aspect_ratio", (height, width), size.shortest_edge, size.longest_edge)
        if size.shortest_edge:
            return size.shortest_edge
        if size.max_height and size.max_width:
            return self.ask("get_image_size_for_max_height_width", (height, width), size.max_height, size.max_width)
        return size.height, size.width

    def ask(self, function: str | Callable[..., Any], *numbers: Any) -> Any:
        """What a function of the original's gives, or the one of that name in its module. A program calls out to it."""
        return in_python(helper(self.processor, function) if isinstance(function, str) else function)(*numbers)

    def resized_to(self, image: TaggedArray, size: Size | int) -> TaggedArray:
        if self.resizes_floats and self.options.do_rescale:
            image = image._with(cast(image.pixels, FLOAT32))
        result = F.resize(image, size, self.interpolation, antialias=self.antialias)
        return self._as_pillow_resizes(image, result) if self.like_pillow and result is not image else result

    def _as_pillow_resizes(self, image: TaggedArray, result: TaggedArray) -> TaggedArray:
        height, width = result._size()
        if self.interpolation.startswith("nearest"):
            return image._with(Nearest(image.pixels, height, width, True, AS_PILLOW))
        if _PILLOW_MAJOR < 13 or not pillow_filters_down_first(image.pixels, height, width):
            return result
        lower = F.resize(image, (height, image.pixels.width), self.interpolation)
        return F.resize(lower, (height, width), self.interpolation)

    def size_after_resize(self, image: Any) -> Size:
        """For a prepared image, in a family whose `size_for` gives both sides."""
        return self.size_for(*size_of(image)) if self.options.do_resize else size_of(image)  # type: ignore[return-value]

    def cropped(self, image: TaggedArray) -> TaggedArray:
        size = self.options.crop_size
        return self.cropped_to(image, (size.height, size.width)) if self.options.do_center_crop else image

    def cropped_to(self, image: TaggedArray, size: Size) -> TaggedArray:
        """The middle. The back ends round its corner differently from torchvision, and from each other."""
        rounded = math.floor if self.like_pillow else math.trunc
        top, left = (rounded((side - kept) / 2) for side, kept in zip(image._size(), size, strict=True))
        return F.crop(image, top, left, *size)

    def rescaled(self, image: TaggedArray) -> TaggedArray:
        if not self.options.do_rescale:
            return image
        return image._with(multiplied(cast(image.pixels, FLOAT32), self.options.rescale_factor))

    def standardized(self, image: TaggedArray) -> TaggedArray:
        options = self.options
        if not options.do_normalize:
            return image
        return F.normalize(image._with(cast(image.pixels, FLOAT32)), options.image_mean, options.image_std)

    def normalized(self, image: TaggedArray) -> TaggedArray:
        return self.standardized(self.rescaled(image))

    def pad_size(self) -> Size | None:
        size = self.options.pad_size
        return (size.height, size.width) if self.options.do_pad and size is not None else None

    def padded(self, image: TaggedArray, size: Size | None) -> TaggedArray:
        """With zeros below and to the right."""
        if size is None:
            return image
        if image.pixels.height > size[0] or image.pixels.width > size[1]:
            raise Unsupported(f"an image is larger than the size to pad it to, {size}")
        return F.crop(image, 0, 0, *size)

    # The check against the original

    def probes(self, form: tuple[str, int], inputs: Mapping[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
        """Calls like one that has such images and those inputs: the images of each, and its inputs."""
        noise, calls = np.random.default_rng(0), [list(map(self.probe_size, sizes)) for sizes in _PROBE_SIZES]
        if side := self.shorter_side():  # the ways to round a crop's corner differ only for some lengths
            calls.append([(side, side + 1), (side + 2, side), (side, side + 3)])
        return [
            ([self.probe(noise, size, form) for size in sizes], self.probe_inputs(noise, sizes, inputs))
            for sizes in calls
        ]

    def probe_size(self, size: Size) -> Size:
        """In place of one that the original would refuse."""
        return size

    def probe(self, noise: np.random.Generator, size: Size, form: tuple[str, int]) -> Any:
        pixels = noise.integers(0, 256, (*size, form[1]), np.uint8).astype(form[0])
        if form == ("uint8", 3):
            return PIL.Image.fromarray(pixels)
        return torch.from_numpy(
            pixels if self.options.input_data_format == "channels_last" else pixels.transpose(2, 0, 1)
        )

    def probe_inputs(
        self, noise: np.random.Generator, sizes: Sequence[Size], like: Mapping[str, Any]
    ) -> dict[str, Any]:
        return {}

    def level(self) -> float:
        """How far apart two uint8 levels are in the result."""
        options = self.options
        spread = float(np.abs(options.image_std).min()) if options.do_normalize else 1.0
        return (abs(options.rescale_factor) if options.do_rescale else 1.0) / spread
