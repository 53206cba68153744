"""Strategies for samples: an image with a mask, boxes and keypoints."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from hypothesis import strategies as st

from .. import functional as F
from ..core.annotations import Boxes, KeyPoints, Mask
from ..core.arguments import flag, integer
from ..core.boxes import NUMBERS_IN, is_rotated
from . import choices
from .image_strategies import ImageCase, image_cases, images

_UPRIGHT = [name for name in NUMBERS_IN if not is_rotated(name)]
Rows = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class SampleCase:
    """All that is needed to make a sample again."""

    image: ImageCase
    count: int
    """Of objects."""
    mask: str | None
    """The layout: HW for one map of labels, CHW for a plane for each object."""
    box_format: str
    boxes: Rows | None
    """As XYXY, or as CXCYWHR if the format is rotated."""
    keypoints: Rows | None

    def build(self) -> dict[str, Any]:
        size = self.image.shape[-2:]
        held: Any = np.asarray if self.image.container == "numpy" else torch.from_numpy
        sample = {"image": self.image.build()}
        if self.mask:
            shape = size if self.mask == "HW" else (self.count, *size)
            sample["mask"] = Mask(held(np.random.default_rng(self.image.seed).integers(0, 5, shape, np.uint8)))
        if self.boxes is not None:
            drawn_as = "CXCYWHR" if is_rotated(self.box_format) else "XYXY"
            rows = held(np.array(self.boxes, np.float32).reshape(self.count, NUMBERS_IN[drawn_as]))
            sample["boxes"] = F.convert_bounding_box_format(Boxes(rows, drawn_as, size), new_format=self.box_format)
        if self.keypoints is not None:
            sample["keypoints"] = KeyPoints(held(np.array(self.keypoints, np.float32).reshape(self.count, 2)), size)
        return sample | {"labels": held(np.arange(self.count))}


def _between(draw: st.DrawFn, low: float, high: float) -> float:
    """In quarters of a pixel."""
    return draw(st.integers(round(4 * low), round(4 * high))) / 4


def _box(draw: st.DrawFn, height: int, width: int, rotated: bool) -> tuple[float, ...]:
    left, top = _between(draw, 0, width - 1), _between(draw, 0, height - 1)
    right, bottom = _between(draw, left + 1, width), _between(draw, top + 1, height)
    if not rotated:
        return left, top, right, bottom
    return (left + right) / 2, (top + bottom) / 2, right - left, bottom - top, draw(st.integers(-179, 179))


def check_image_options(options: dict[str, Any], caller: str) -> None:
    known = inspect.signature(images).parameters
    for name in options.keys() - known.keys():
        raise TypeError(f"{caller} has no keyword {name!r}; those that narrow the images are {', '.join(known)}")


def sample_cases(
    masks: bool = True,
    boxes: bool = True,
    keypoints: bool = True,
    box_format: Any = None,
    max_objects: int = 4,
    **image_options: Any,
) -> st.SearchStrategy[SampleCase]:
    """As `samples`, before they are built."""
    masks, boxes, keypoints = flag("masks", masks), flag("boxes", boxes), flag("keypoints", keypoints)
    formats = choices.names("box_format", box_format, NUMBERS_IN, _UPRIGHT)
    counts = st.integers(0, integer("max_objects", max_objects, 0, 1000))
    check_image_options(image_options, "samples")
    pictures = image_cases(**{"batch": (), **image_options})

    @st.composite
    def cases(draw: st.DrawFn) -> SampleCase:
        image, count, box_format = draw(pictures), draw(counts), draw(st.sampled_from(formats))
        height, width = image.shape[-2:]
        mask = draw(st.sampled_from(["HW", "CHW"])) if masks else None
        rows = tuple(_box(draw, height, width, is_rotated(box_format)) for _ in range(count * boxes))
        points = tuple((_between(draw, 0, width - 1), _between(draw, 0, height - 1)) for _ in range(count * keypoints))
        return SampleCase(image, count, mask, box_format, rows if boxes else None, points if keypoints else None)

    return cases()


def samples(
    *,
    masks: bool = True,
    boxes: bool = True,
    keypoints: bool = True,
    box_format: Any = None,
    max_objects: int = 4,
    **image_options: Any,
) -> st.SearchStrategy[dict[str, Any]]:
    """A Hypothesis strategy for dicts of an "image", a "mask", "boxes", "keypoints" and "labels".

    Each of up to `max_objects` objects has a box and a point on the canvas, and a label. The mask is one map, or has a
    plane for each object. `box_format` is one format, a list, or "any" for rotated ones too. The other keywords are
    those of `images`.

    >>> from hypothesis import find
    >>> from pixmill.testing import samples
    >>> find(samples(), lambda sample: len(sample["labels"]) > 0)["boxes"]
    Boxes(tensor([[0., 0., 1., 1.]]), format='XYXY', canvas_size=(1, 1), clamping_mode='soft')
    """
    return sample_cases(masks, boxes, keypoints, box_format, max_objects, **image_options).map(SampleCase.build)
