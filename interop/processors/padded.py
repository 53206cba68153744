"""Families for detection and promptable segmentation, which pad their images and move annotations with them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from .classes import Unsupported, converts, helper
from .conversion import Conversion, Size
from .inputs import size_of
from .label_maps import WithLabelMaps


def _pixel_mask(sizes: Sequence[Size], like: torch.Tensor) -> torch.Tensor:
    """1 where a padded batch has its images. Each number is written once."""
    mask = torch.empty((len(sizes), *like.shape[-2:]), dtype=torch.int64, device=like.device)
    for entry, (height, width) in zip(mask, sizes, strict=True):
        entry[:height, :width], entry[:height, width:], entry[height:] = 1, 0, 0
    return mask


@converts("DetrImageProcessor", "ConditionalDetrImageProcessor", "DeformableDetrImageProcessor")
@converts("GroundingDinoImageProcessor", "RTDetrImageProcessor")
class Detr(Conversion):
    """The original's own methods move the annotations, for which they need only the images' sizes."""

    understands = Conversion.understands | {"format", "do_convert_annotations"}
    ignores = ("do_center_crop",)
    inputs = "annotations", "return_segmentation_masks", "masks_path"

    def __call__(self, images: list[Any], device: str | None, annotations: Any = None, **how: Any) -> dict[str, Any]:
        pixels, sizes = self.pixel_values(images, device), list(map(self.size_after_resize, images))
        if isinstance(pixels, list) and not self.like_pillow:
            raise Unsupported("the results differ in size, and are not padded")
        data: dict[str, Any] = {"pixel_mask": _pixel_mask(sizes, pixels)} if self.options.do_pad else {}
        data["pixel_values"] = pixels
        if annotations is not None:
            targets = zip(self._prepared(annotations, images, pixels.device, how), images, sizes, strict=True)
            padded = tuple(pixels.shape[-2:])
            data["labels"] = [self._moved(target, size_of(image), size, padded) for target, image, size in targets]
        return data

    def _prepared(self, annotations: Any, images: list[Any], device: Any, how: dict[str, Any]) -> list[Any]:
        if self.like_pillow:
            raise Unsupported("it has annotations and the PIL back end")
        processor, annotations = self.processor, [annotations] if isinstance(annotations, dict) else annotations
        kind, known = helper(processor, "AnnotationFormat"), helper(processor, "SUPPORTED_ANNOTATION_FORMATS")
        helper(processor, "validate_annotations")(kind(self.options.format), known, annotations)
        blank = torch.empty((), dtype=torch.uint8, device=device)
        return [
            processor.prepare_annotation(
                blank.expand(3, *size_of(image)), each, self.options.format, input_data_format="channels_first", **how
            )
            for image, each in zip(images, annotations, strict=True)
        ]

    def _moved(self, target: Any, before: Size, resized: Size, padded: Size) -> Any:
        processor, options = self.processor, self.options
        if options.do_resize:
            target = processor.resize_annotation(target, orig_size=before, target_size=torch.Size(resized))
        if options.do_convert_annotations:
            target = processor.normalize_annotation(target, resized)
        if padded == resized:
            return target
        border = [0, 0, padded[1] - resized[1], padded[0] - resized[0]]
        return processor._update_annotation_for_padded_image(
            target, resized, padded, border, options.do_convert_annotations
        )

    def batch_feature(self, kind: Any, data: dict[str, Any]) -> Any:
        labels, wrapped = data.pop("labels", None), super().batch_feature
        result = wrapped(kind, data)
        if labels is not None:
            result["labels"] = [wrapped(kind, target) for target in labels]
        return result

    def probe_inputs(
        self, noise: np.random.Generator, sizes: Sequence[Size], like: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Panoptic annotations are files, which the check goes without."""
        if "annotations" not in like or self.options.format != "coco_detection":
            return {}
        objects = [{"bbox": noise.uniform(1, 40, 4).tolist(), "category_id": 3, "area": 50.0} for _ in range(2)]
        return {"annotations": [{"image_id": number, "annotations": objects} for number in range(len(sizes))]}


@converts("YolosImageProcessor")
class Yolos(Detr):
    def size_for(self, height: int, width: int) -> Size | int:
        size = self.options.size
        if size.shortest_edge and size.longest_edge:
            return self.ask("get_size_with_aspect_ratio_yolos", (height, width), size.shortest_edge, size.longest_edge)
        return super().size_for(height, width)


@converts("RfDetrImageProcessor")
class RfDetr(Detr):
    antialias, resizes_floats = False, True


@converts("Sam2ImageProcessor")
class Sam2(WithLabelMaps):
    understands = Conversion.understands | {"mask_size"}

    def map_options(self) -> dict[str, Any]:
        return {"resample": 0, "size": self.options.mask_size}

    def sizes(self, images: list[Any]) -> dict[str, Any]:
        return {"original_sizes": self.shapes(map(size_of, images))}

    def shapes(self, sizes: Any) -> list[Any]:
        return list(map(tuple if self.like_pillow else torch.Size, sizes))


@converts("SamImageProcessor")
class Sam(Sam2):
    understands = Sam2.understands | {"mask_pad_size"}

    def size_for(self, height: int, width: int) -> Size:
        return self.ask(self.processor._get_preprocess_shape, (height, width), self.options.size.longest_edge)

    def map_options(self) -> dict[str, Any]:
        return super().map_options() | {"pad_size": self.options.mask_pad_size}

    def sizes(self, images: list[Any]) -> dict[str, Any]:
        return super().sizes(images) | {"reshaped_input_sizes": self.shapes(map(self.size_after_resize, images))}
