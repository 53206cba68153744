"""Families that cut an image into tiles, and add a thumbnail of the whole."""

import functools
import itertools
from collections.abc import Mapping
from typing import Any

from ... import functional as F
from ...core.dtypes import FLOAT32, INT64
from ...engine.arrays import dense
from ...engine.primitives.values import cast
from ...engine.tagged import TaggedArray
from .any_resolution import AnyResolution, blank, integers
from .classes import Unsupported, converts
from .conversion import Conversion, Size
from .inputs import size_of
from .joining import count_of, joined, mapped
from .running import lazily


@converts("LlavaNextImageProcessor")
class LlavaNext(Conversion):
    """The thumbnail comes first. It and the tiles then take the usual steps."""

    understands = Conversion.understands | {"image_grid_pinpoints"}
    ignores = ("pad_size",)

    def __init__(self, processor: Any, arguments: Mapping[str, Any]) -> None:
        super().__init__(processor, arguments)
        self._layout = functools.lru_cache(maxsize=1024)(self._layout_for)

    def _layout_for(self, size: Size) -> tuple[Size, Size]:
        """The pinpoint that suits an image best, and the size that the image gets within it."""
        pinpoint = self.ask("select_best_resolution", size, self.options.image_grid_pinpoints)
        return pinpoint, self.ask("get_patch_output_size", blank(3, *size), pinpoint, "channels_first")

    def _canvas(self, image: TaggedArray) -> TaggedArray:
        (rows, columns), (height, width) = self._layout(image._size())
        top, left = (rows - height) // 2, (columns - width) // 2
        return F.crop(self.resized_to(image, (height, width)), -top, -left, rows, columns)

    def _tiles(self, canvas: TaggedArray, side: int) -> list[TaggedArray]:
        """Those at the far edges may be smaller."""
        height, width = canvas._size()
        if height % side == width % side == 0:
            return [F.tile(canvas, side)]
        canvas, corners = canvas._computed(), itertools.product(range(0, height, side), range(0, width, side))
        return [F.crop(canvas, top, left, min(side, height - top), min(side, width - left)) for top, left in corners]

    def _parts(self, image: TaggedArray) -> list[TaggedArray]:
        image, size, crop = image._computed(), self.options.size, self.options.crop_size
        thumbnail = self.resized_to(image, (size.height or size.shortest_edge, size.width or size.shortest_edge))
        tiles = self._tiles(self._canvas(image), (crop and crop.height) or thumbnail.pixels.height)
        return list(map(self.steps, [thumbnail, *tiles]))

    def __call__(self, images: list[Any], device: str | None) -> dict[str, Any]:
        groups = mapped(self._parts, lazily(images, device))
        pixels = joined(groups) if self.options.do_pad else [joined([group])[0] for group in groups]
        return {"pixel_values": pixels, "image_sizes": integers(self, list(map(size_of, images)))}


@converts("GotOcr2ImageProcessor")
class GotOcr2(Conversion):
    """InternVL has it too. With `crop_to_patches`, the tiles of all images form one batch."""

    understands = Conversion.understands | {"crop_to_patches", "min_patches", "max_patches"}
    ignores = "do_center_crop", "do_pad"

    def _parts(self, image: TaggedArray) -> list[TaggedArray]:
        options, image = self.options, image._computed()
        size, counts = (options.size.height, options.size.width), (options.min_patches, options.max_patches)
        columns, rows = self.ask("get_optimal_tiled_canvas", image._size(), size, *counts)
        tiles = [F.tile(self.resized_to(image, (rows * size[0], columns * size[1])), size)] * (rows * columns > 1)
        return list(map(self.normalized, [*tiles, self.resized_to(image, size)]))

    def __call__(self, images: list[Any], device: str | None) -> dict[str, Any]:
        if not self.options.crop_to_patches:
            return {"pixel_values": self.pixel_values(images, device), "num_patches": integers(self, [1] * len(images))}
        groups = mapped(self._parts, lazily(images, device))
        pixels = joined([[part for group in groups for part in group]])[0]
        return {"pixel_values": pixels, "num_patches": integers(self, list(map(count_of, groups)))}


@converts("Idefics3ImageProcessor", "SmolVLMImageProcessor")
class Idefics3(AnyResolution):
    """The tiles of a sample's images form one entry, and a mask marks those that are no padding."""

    understands = AnyResolution.understands | {"do_image_splitting", "max_image_size", "return_row_col_info"}
    ignores, nested, as_they_are = ("do_center_crop", "pad_size"), True, ("rows", "cols")

    def measure(self, *shape: int) -> Size:
        return self.measuring.resize(blank(3, *shape), self.options.size)

    def _parts(self, image: TaggedArray) -> tuple[list[TaggedArray], Size]:
        """Also the rows and columns of tiles, which are 0 if there is only the thumbnail."""
        image, side, grid = self.resized(image), self.options.max_image_size["longest_edge"], (0, 0)
        if self.options.do_image_splitting:
            height, width = self.measuring.resize_for_vision_encoder(blank(*image.shape), side)
            image = self.resized_to(image, (height, width))
            if max(height, width) > side:
                image, grid = image._computed(), (height // side, width // side)
        tiles = [F.tile(image, side)] if any(grid) else []
        parts = map(self.normalized, [*tiles, self.resized_to(image, (side, side))])
        return [part._with(cast(part.pixels, FLOAT32)) if self.options.do_pad else part for part in parts], grid

    def __call__(self, images: list[Any], device: str | None) -> dict[str, Any]:
        if self.like_pillow:
            raise Unsupported("it has the PIL back end, whose rounding adds up over three resizes")
        made = iter(mapped(self._parts, lazily([image for sample in images for image in sample], device)))
        samples = [[next(made) for _ in sample] for sample in images]
        data = self._pixels([[part for parts, _ in sample for part in parts] for sample in samples])
        if self.options.return_row_col_info:
            for axis, key in enumerate(self.as_they_are):
                data[key] = [[grid[axis] for _, grid in sample] for sample in samples]
        return data

    def _pixels(self, groups: list[list[TaggedArray]]) -> dict[str, Any]:
        pixels, counts = joined(groups), list(map(count_of, groups))
        if not self.options.do_pad:
            if self.options.return_tensors is None:
                return {"pixel_values": [list(tiles[:count]) for tiles, count in zip(pixels, counts, strict=True)]}
            if len(set(counts)) > 1:
                raise Unsupported("the samples differ in their number of tiles, and are not padded")
            return {"pixel_values": pixels}
        masks = dense(INT64, pixels[:, :, 0].shape, next(filter(None, groups))[0].pixels, True)[0]
        for mask, count in zip(masks, counts, strict=True):
            mask[:count].fill_(1)
            mask[count:].zero_()
        return {"pixel_values": pixels, "pixel_attention_mask": masks}
