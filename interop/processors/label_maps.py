"""Processors that take `segmentation_maps`, and give them back as `labels`."""

import copy
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import PIL.Image

from ...core.dtypes import INT64, UINT8
from ...engine.primitives.colour import looked_up
from ...engine.primitives.values import cast
from ...engine.tagged import TaggedArray
from .classes import Unsupported
from .conversion import Conversion, Options, Size, interpolation_of
from .inputs import converted_by, form_of
from .running import Preprocess

_REDUCED = np.array([[255, *range(254), 255]])
"""`do_reduce_labels` as a table: the background, 0, becomes the label to ignore, and the classes count from 0."""


class WithLabelMaps(Conversion):
    """The maps take the images' steps, with other options."""

    understands = Conversion.understands | {"do_reduce_labels"}
    inputs = ("segmentation_maps",)
    of_maps = False

    def map_options(self) -> dict[str, Any]:
        """Those that differ from the images'."""
        return {}

    @functools.cached_property
    def for_maps(self) -> "WithLabelMaps":
        twin = copy.copy(self)
        twin.of_maps, twin.options = True, Options(**vars(self.options) | self.map_options())
        if "resample" in self.map_options():
            twin.interpolation = interpolation_of(twin.options.resample)
        twin.step = Preprocess("segmentation_maps", twin.steps)
        return twin

    def __call__(self, images: list[Any], device: str | None, segmentation_maps: Any = None) -> dict[str, Any]:
        data = {"pixel_values": self.pixel_values(images, device), **self.sizes(images)}
        if segmentation_maps is not None:
            data["labels"] = self.for_maps.labels(segmentation_maps)
        return data

    def sizes(self, images: list[Any]) -> dict[str, Any]:
        """The entries between the pixels and the labels."""
        return {}

    def labels(self, given: Any) -> Any:
        """On the device that the maps are on, as in the original."""
        maps = list(map(self._map, self.processor._prepare_images_structure(given, expected_ndims=2)))
        results = self.pixel_values(maps, None)
        return [each.squeeze(0) for each in results] if isinstance(results, list) else results.squeeze(1)

    def _map(self, given: Any) -> Any:
        """Labels must be exact, which blended ones are only in uint8, and never for Pillow's filters."""
        blends = self.options.do_resize and not self.interpolation.startswith("nearest")
        if blends and self.like_pillow:
            raise Unsupported("it resizes label maps with one of Pillow's filters")
        if isinstance(given, PIL.Image.Image) and given.mode in ("L", "P"):
            return given
        labels = converted_by(self.processor, given, False, "channels_first")
        dtype, channels = form_of(labels)
        if channels != 1 or (dtype != "uint8" and (blends or self.like_pillow)):
            raise Unsupported(f"the label maps are {dtype} with {channels} channels")
        reduces = self.options.do_reduce_labels and dtype != "uint8"
        return self.processor.reduce_label([labels])[0] if reduces else labels

    def steps(self, image: TaggedArray) -> TaggedArray:
        if self.of_maps and self.options.do_reduce_labels and image.pixels.dtype is UINT8:
            image = image._with(looked_up(image.pixels, _REDUCED))
        return super().steps(image)

    def normalized(self, image: TaggedArray) -> TaggedArray:
        return image._with(cast(image.pixels, INT64)) if self.of_maps else super().normalized(image)

    def probe_inputs(
        self, noise: np.random.Generator, sizes: Sequence[Size], like: Mapping[str, Any]
    ) -> dict[str, Any]:
        return {name: [PIL.Image.fromarray(noise.integers(0, 256, size, np.uint8)) for size in sizes] for name in like}
