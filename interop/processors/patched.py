"""Families that resize an image to whole patches."""

from typing import Any

import numpy as np
import torch

from ... import functional as F
from ...engine.tagged import TaggedArray
from .any_resolution import AnyResolution, blank, integers
from .classes import Unsupported, converts, helper
from .conversion import Size
from .joining import joined
from .running import lazily


class Patched(AnyResolution):
    def probe_size(self, size: Size) -> Size:
        """Without `do_resize`, as after qwen-vl-utils, the images must be whole patches already."""
        if self.options.do_resize:
            return size
        multiple = self.options.patch_size * (self.options.merge_size or 1)
        return (2 + size[0] % 3) * multiple, (2 + size[1] % 3) * multiple


@converts("Qwen2VLImageProcessor")
class QwenVL(Patched):
    """Qwen2-VL and its successors. The patches of all images form one matrix."""

    understands = AnyResolution.understands | {"patch_size", "merge_size", "temporal_patch_size"}
    understands |= {"min_pixels", "max_pixels"}

    def measure(self, *shape: int, **more: Any) -> Size:
        options, images = self.options, blank(1, *shape[:-2], 3, *shape[-2:])
        factors = {"factor": options.patch_size * options.merge_size, "temporal_factor": options.temporal_patch_size}
        return self.measuring.resize(images, options.size, options.resample, **factors, **more)

    def patches(self, image: TaggedArray, video: bool = False) -> Any:
        options = self.options
        return F.patchify(
            self.normalized(image), options.patch_size, options.merge_size, options.temporal_patch_size, video
        )

    def steps(self, image: TaggedArray) -> Any:
        return self.patches(self.resized(image))

    def grid(self, frames: int, size: Size) -> list[int]:
        return [-(-frames // self.options.temporal_patch_size), *(side // self.options.patch_size for side in size)]

    def __call__(self, images: list[Any], device: str | None) -> dict[str, Any]:
        if len(images) == 1 and device is None:
            pixels = self.step(images[0])
        else:
            pixels = joined([list(map(self.steps, lazily(images, device)))])[0]
        grids = [self.grid(1, self.size_after_resize(image)) for image in images]
        return {"pixel_values": pixels, "image_grid_thw": torch.from_numpy(np.array(grids, np.int64))}


@converts("Siglip2ImageProcessor")
class Siglip2(Patched):
    """Each image has `max_num_patches` rows, of which a mask marks those that are patches."""

    understands = AnyResolution.understands | {"patch_size", "max_num_patches"}

    def measure(self, *shape: int) -> Size:
        size_of = helper(self.processor, "get_image_size_for_max_num_patches")
        return size_of(*shape, self.options.patch_size, self.options.max_num_patches)

    def steps(self, image: TaggedArray) -> TaggedArray:
        patches = F.patchify(self.normalized(self.resized(image)), self.options.patch_size, channels_last=True)
        return self.padded(patches, (self.options.max_num_patches, patches.pixels.width))

    def __call__(self, images: list[Any], device: str | None) -> dict[str, Any]:
        side, pixels = self.options.patch_size, self.step.run_on(images, device)
        grids = [(height // side, width // side) for height, width in map(self.size_after_resize, images)]
        masks = np.zeros((len(images), self.options.max_num_patches), np.int32)
        for mask, (rows, columns) in zip(masks, grids, strict=True):
            mask[: rows * columns] = 1
        return {
            "pixel_values": pixels,
            "pixel_attention_mask": torch.from_numpy(masks),
            "spatial_shapes": integers(self, grids),
        }


@converts("PixtralImageProcessor")
class Pixtral(AnyResolution):
    """The model cuts the patches, so images are only padded to the largest."""

    understands = AnyResolution.understands | {"patch_size"}
    ignores = ("pad_size",)

    def measure(self, *shape: int) -> Size:
        processor = self.processor
        sides = helper(processor, "get_size_dict")(self.options.patch_size or processor.patch_size)
        return self.measuring.resize(blank(3, *shape), self.options.size, helper(processor, "SizeDict")(**sides))

    def __call__(self, images: list[Any], device: str | None) -> dict[str, Any]:
        if self.options.do_center_crop:
            raise Unsupported("it has do_center_crop, after which the original pads by the sizes from before")
        sizes = map(tuple if self.like_pillow else torch.Size, map(self.size_after_resize, images))
        return {"pixel_values": self.pixel_values(images, device), "image_sizes": integers(self, list(sizes))}
