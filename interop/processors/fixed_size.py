"""Families whose results have one size. ViT, DeiT, BiT, CLIP, SigLIP and BLIP need none: they only set options."""

import math
import types
from typing import Any

import torch

from ... import functional as F
from ...core.open_numbers import larger
from ...engine.tagged import TaggedArray
from .classes import Unsupported, converts, helper
from .conversion import Conversion, Size
from .label_maps import WithLabelMaps
from .running import lazily, written

_PAN_AND_SCAN = "pan_and_scan_min_crop_size", "pan_and_scan_max_num_crops", "pan_and_scan_min_ratio_to_activate"


@converts("ConvNextImageProcessor")
class ConvNext(Conversion):
    understands = Conversion.understands | {"crop_pct"}
    ignores = ("do_pad",)

    def resized(self, image: TaggedArray) -> TaggedArray:
        if not self.options.do_resize:
            return image
        square, shorter = (self.options.size.shortest_edge,) * 2, self.shorter_side()
        return self.cropped_to(self.resized_to(image, shorter), square) if shorter else self.resized_to(image, square)

    def shorter_side(self) -> int | None:
        """From 384 on, it squeezes the image and does not crop."""
        side = super().shorter_side()
        return math.trunc(side / self.options.crop_pct) if side and side < 384 else None


@converts("DINOv3ViTImageProcessor")
class DinoV3(Conversion):
    ignores = ("do_pad",)
    resizes_floats = True


@converts("LlavaImageProcessor")
class Llava(Conversion):
    """With `do_pad`, an image is first put in the middle of a square of the mean colour."""

    ignores = ("pad_size",)
    pads_to_largest = False

    def resized(self, image: TaggedArray) -> TaggedArray:
        if self.options.do_pad:
            rows, columns = (larger(*image._size()) - side for side in image._size())
            border = [columns // 2, rows // 2, columns - columns // 2, rows - rows // 2]
            image = F.pad(image, border, [int(mean * 255) for mean in self.options.image_mean])
        return super().resized(image)


@converts("Gemma3ImageProcessor")
class Gemma3(Conversion):
    """With `do_pan_and_scan`, a long image is followed by its parts."""

    understands = Conversion.understands | {"do_pan_and_scan", *_PAN_AND_SCAN}
    ignores = "do_center_crop", "do_pad"

    def __call__(self, images: list[Any], device: str | None) -> dict[str, Any]:
        if not self.options.do_pan_and_scan:
            return {"pixel_values": self.pixel_values(images, device), "num_crops": [0] * len(images)}
        if self.like_pillow or not self.options.do_resize:
            raise Unsupported("it pans and scans with the PIL back end, or without do_resize")
        views = [[image, *self._parts(image)] for image in lazily(images, device)]
        pixels = written([self.steps(view) for group in views for view in group])
        return {"pixel_values": pixels, "num_crops": [len(group) - 1 for group in views]}

    def _parts(self, image: TaggedArray) -> list[TaggedArray]:
        """The original cuts a tensor that has the size and no pixels, whose views tell where they begin."""
        height, width = image._size()
        options = {name: getattr(self.options, name) for name in _PAN_AND_SCAN}
        views = self.processor.pan_and_scan_batched(torch.empty(0, 1, height, width), **options)
        return [F.crop(image, *divmod(view.storage_offset(), width), *view.shape[-2:]) for view in views]


@converts("BeitImageProcessor")
class Beit(WithLabelMaps):
    ignores = ("do_pad",)


@converts("SegformerImageProcessor")
class Segformer(WithLabelMaps):
    ignores = "do_center_crop", "do_pad"

    def map_options(self) -> dict[str, Any]:
        return {"resample": 0}


@converts("DPTImageProcessor")
class Dpt(WithLabelMaps):
    """It pads on all sides, to a multiple of `size_divisor`."""

    understands = WithLabelMaps.understands | {"keep_aspect_ratio", "ensure_multiple_of", "size_divisor"}
    ignores = ("pad_size",)
    pads_to_largest = False

    def size_for(self, height: int, width: int) -> Size:
        return self.ask(self._size_for, height, width)

    def _size_for(self, height: int, width: int) -> Size:
        options, image = self.options, types.SimpleNamespace(shape=(1, height, width), ndim=3)
        wanted = options.size.height, options.size.width
        size_of = helper(self.processor, "get_resize_output_image_size")
        size = size_of(image, wanted, options.keep_aspect_ratio, options.ensure_multiple_of)
        return size.height, size.width

    def padded(self, image: TaggedArray, size: Size | None) -> TaggedArray:
        if not self.options.do_pad:
            return image
        height, width = image._size()
        rows, columns = -height % self.options.size_divisor, -width % self.options.size_divisor
        return F.crop(image, -(rows // 2), -(columns // 2), height + rows, width + columns)
