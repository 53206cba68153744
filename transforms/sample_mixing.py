"""Transforms that mix a sample with others, and join their objects: Mosaic, CopyPaste and DetectionMixUp."""

import contextlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from ..core import arguments
from ..core.arguments import Fill, integer
from ..core.dtypes import BOOL
from ..core.in_torch import IN_TORCH
from ..core.interpolation import Interpolation, interpolation_name, stored_interpolation
from ..core.pixels import device_of
from ..core.roles import BOXES, FOREIGN, GEOMETRY, KEYPOINTS, PICTURES
from ..engine.border import TAGGED, role_of, tagged
from ..engine.placement import placed
from ..engine.primitives.values import cast
from ..engine.tagged import TaggedArray, fill_constants
from ..functional.collage import Piece, blended, collage, covered, pasted
from ..pipeline import draws
from ..pipeline.base import RandomlyApplied
from ..pipeline.other_samples import Batch, FromDataset, current_batch
from ..pipeline.sample import Params, Sample, step_name
from ..pipeline.steps import run_step
from .mixing import beta_share, checked_alpha
from .occlusion import bounds_of, drop_off_canvas, hide_under, stencil_of
from .per_type import checked_fill, fill_for
from .sample_parts import INSTANCES, PICTURE, SEMANTIC, Path, SampleParts

Size = tuple[int, int]
Corner = tuple[int, int]
"""The top and left of a sample on the canvas."""
Pipeline = Callable[..., Any]

_PUBLIC_MODULE = __name__.rpartition(".")[0]


def _fitted(size: Size, room: Sequence[float]) -> Size:
    """The largest size of the same aspect that fits."""
    factor = min(room[0] / size[0], room[1] / size[1])
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)


class _MixSamples(RandomlyApplied):
    """Fetches the other samples, and lays their parts beside the sample's own for `_mixed`."""

    _roles = GEOMETRY
    _in_python = "it takes other samples, whose sizes and objects differ from call to call"
    _other_samples: ClassVar[int] = 1

    def __init__(
        self,
        dataset: Any,
        p: float,
        pre_transform: Pipeline | None,
        per_image: Sequence[str | int] | None,
        interpolation: Interpolation,
        antialias: bool | None,
    ) -> None:
        super().__init__(p)
        if pre_transform is not None and (not callable(pre_transform) or isinstance(pre_transform, type)):
            raise TypeError(f"pre_transform must be a transform, another callable or None, got {pre_transform!r:.60}")
        if per_image is not None and not (
            isinstance(per_image, (list, tuple)) and all(isinstance(key, (str, int)) for key in per_image)
        ):
            raise TypeError(f"per_image must be a list of a sample's keys or indices, or None; got {per_image!r:.60}")
        arguments.flag("antialias", antialias)
        self.dataset, self.pre_transform, self.per_image = dataset, pre_transform, per_image
        self.interpolation, self.antialias = stored_interpolation(interpolation), antialias

    @property
    def dataset(self) -> Any:
        return None if self._dataset is None else self._dataset.dataset

    @dataset.setter
    def dataset(self, dataset: Any) -> None:
        self._dataset = None if dataset is None else FromDataset(dataset)

    def _takes_whole(self, value: Any) -> bool:
        """For `Collate`. Even a sample without objects gets those of others."""
        return True

    def _source(self) -> Batch | FromDataset:
        return current_batch(step_name(self)) if self._dataset is None else self._dataset

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"others": self._source().drawn(self._other_samples)}

    def _mixed(self, parts: SampleParts, sizes: list[Size], params: Params) -> dict[Path, Any]:
        """Move the coordinates in `parts`, drop the objects that vanish, and give the new images and masks."""
        raise NotImplementedError

    def _run(self, sample: Sample) -> None:
        name = step_name(self)
        if not self._transform_is_ours:
            raise TypeError(f"{name} works on whole samples, and so cannot call the transform method that you gave it")
        if not self._lazy:
            sample.compute()
            self.check_inputs(sample.leaves)
        self._source()  # so that a missing one is noticed whatever the draw
        images = self._taken(sample)
        params = self._params(sample, images)
        if params is None:
            return
        gpu = device_of(images[0].pixels)
        device = sample.device if gpu in (None, IN_TORCH) else f"cuda:{gpu}"
        is_watched = sample.listener is not None or draws.state.generator is not None
        with sample.fused_code(self) if is_watched else contextlib.nullcontext():  # the dataset may draw too
            others = [self._other(index, sample) for index in self._indices(params)]
            values, layouts = zip((sample.assembled(), sample.layout), *others, strict=True)

            def tag(part: Any, index: int) -> Any:
                return placed(tagged(part, layouts[index] if role_of(part) in PICTURES else None), device)

            parts = SampleParts(name, values, self.per_image or (), tag)
            sample.become(parts.assembled(self._mixed(parts, parts.sizes(), params)))

    def _indices(self, params: Params) -> list[int]:
        if not arguments.is_sequence(params["others"]) or len(params["others"]) != self._other_samples:
            raise ValueError(f"others must hold {self._other_samples} indices, got {params['others']!r}")
        return [integer("the index of another sample", index, 0, len(self._source()) - 1) for index in params["others"]]

    def _other(self, index: int, sample: Sample) -> tuple[Any, str | None]:
        """Another sample, and the layout of its images if that is not the usual one."""
        value = self._source()(index)
        if self.pre_transform is None:
            return value, sample.layout
        spreads = sample.spread and type(value) in (list, tuple) and len(value) > 1
        other = Sample(tuple(value) if spreads else (value,), sample.layout, sample.device)
        run_step(self.pre_transform, other)
        return other.assembled(), other.layout

    def _taken(self, sample: Sample) -> list[Any]:
        """Tag the sample's images and annotations, and give the images."""
        leaves, name = sample.leaves, step_name(self)
        if sample.is_named and len(leaves) > 1:
            raise TypeError(
                f"{name} cannot mix the masks, boxes or keypoints of a call by names; put it in a T.Compose, which may "
                "hold albumentations' steps too, and give that a sample marked with pixmill.Mask, Boxes and KeyPoints"
            )
        if sample.has_user_kernels() or any(role_of(leaf) is FOREIGN and leaf.ndim > 1 for leaf in leaves):
            raise TypeError(f"{name} cannot mix a sample that holds a TVTensor class of your own")
        images = [leaves[place] for place in sample.take(GEOMETRY, self) if role_of(leaves[place]) in PICTURES]
        if not images:
            raise TypeError(f"{name} needs an image, got a sample of annotations alone")
        return images

    def _lay_out(self, parts: SampleParts, index: int, size: Size, corner: Corner, canvas: Size) -> None:
        """Resize one sample. Its coordinates move to the canvas; its images and masks are yet to be put there."""
        how = interpolation_name(self.interpolation), bool(self.antialias)
        for path, kind in parts.kinds.items():
            if type(part := parts.columns[path][index]) in TAGGED:
                part = part._resized(*size, *(how if kind is PICTURE else ("nearest-exact", False)))
                if kind is BOXES:  # one that reaches outside its image must not cover a neighbour
                    part = part._window(0, 0, *size)
                is_raster = isinstance(part, TaggedArray)
                parts.columns[path][index] = part if is_raster else part._window(-corner[0], -corner[1], *canvas)


def _instances(parts: SampleParts, path: Path, corners: Sequence[Corner], canvas: Size) -> TaggedArray:
    """The masks of all objects, each on a canvas of its own."""
    model, pieces, channel = parts.model(path), [], 0
    masks = [(mask, corner) for mask, corner in zip(parts.columns[path], corners, strict=True) if mask is not None]
    for mask, corner in masks:
        pieces.append(Piece(cast(mask.pixels, model.pixels.dtype), *corner, channel))
        channel += mask.pixels.channels
    zeros = fill_constants((0,), model.pixels.dtype, channel or 1, None)
    return TaggedArray(collage(pieces, channel, *canvas, zeros), masks[0][0].container)


class Mosaic(_MixSamples):
    """Put the sample and three others around a random point of a canvas of `size`, and join their objects.

    Each image is resized to fit half the height and half the width. The point is drawn from `center_range`, as shares
    of each side. An object is dropped if its box, or else its mask, falls off the canvas. The other samples come from
    `dataset`, or else from the batch in `Collate`, and pass through `pre_transform` first.

    >>> boxes = pixmill.Boxes([[10.0, 10, 50, 30]], "XYXY", (40, 60))
    >>> dataset = [(PIL.Image.new("RGB", (60, 40)), {"boxes": boxes, "labels": torch.tensor([7])})] * 5
    >>> image, target = T.Mosaic(120, dataset, center_range=(0.5, 0.5))(*dataset[0])
    >>> image.size, target["boxes"].shape, target["labels"]
    ((120, 120), (4, 4), tensor([7, 7, 7, 7]))
    """

    __module__ = _PUBLIC_MODULE
    _other_samples = 3

    def __init__(
        self,
        size: int | Sequence[int],
        dataset: Any = None,
        p: float = 1.0,
        center_range: Sequence[float] = (0.25, 0.75),
        fill: Fill | dict[type | str, Fill] = 0,
        interpolation: Interpolation = "bilinear",
        antialias: bool | None = True,
        *,
        pre_transform: Pipeline | None = None,
        per_image: Sequence[str | int] | None = None,
    ) -> None:
        super().__init__(dataset, p, pre_transform, per_image, interpolation, antialias)
        self.size, self.fill = arguments.height_and_width("size", size), checked_fill(fill)
        self.center_range = arguments.number_range("center_range", center_range, 0, 1)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        center = [round(side * draws.uniform(*self.center_range)) for side in self.size]
        return super().make_params(flat_inputs) | {"center": center, "quarter": draws.below(4)}

    def _mixed(self, parts: SampleParts, sizes: list[Size], params: Params) -> dict[Path, Any]:
        (height, width), corners = self.size, []
        y, x = map(round, arguments.number_pair("center", params["center"], 0, max(self.size)))
        quarter = integer("quarter", params["quarter"], 0, 3)
        for index, size in enumerate(sizes):
            below, right = divmod((quarter + index) % 4, 2)
            rows, columns = _fitted(size, (height / 2, width / 2))
            top, left = y if below else y - rows, x if right else x - columns
            corners.append((top, left))
            self._lay_out(parts, index, (rows, columns), (top, left), self.size)
            is_cut = min(top, left, height - top - rows, width - left - columns) < 0
            if is_cut and parts.counts[index]:
                drop_off_canvas(parts, index, (top, left), self.size)
        results = {path: _instances(parts, path, corners, self.size) for path in parts.paths(INSTANCES)}
        for path in parts.paths(PICTURE, SEMANTIC):
            model, column = parts.model(path), parts.columns[path]
            # A grey for the image is no label, so a mask takes only a fill that is given by type.
            fill = fill_for(model, self.fill) if parts.kinds[path] is PICTURE or isinstance(self.fill, dict) else 0
            dtype, channels = model.pixels.dtype, model.pixels.channels
            constants = fill_constants(arguments.fill_values(fill), dtype, channels, model.container.mode)
            pieces = [Piece(part.pixels, *corner) for part, corner in zip(column, corners, strict=True)]
            results[path] = TaggedArray(collage(pieces, channels, height, width, constants), model.container)
        return results


class _MixTwo(_MixSamples):
    """Lays one other sample over the sample's own, which keeps its size."""

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return super().make_params(flat_inputs) | {"place": [draws.uniform(0.0, 1.0), draws.uniform(0.0, 1.0)]}

    def _lay_over(self, parts: SampleParts, canvas: Size, size: Size, params: Params) -> Corner:
        """Resize the other sample to `size`, and put it at its drawn place within the canvas."""
        down, across = arguments.number_pair("place", params["place"], 0, 1)
        corner = round(down * (canvas[0] - size[0])), round(across * (canvas[1] - size[1]))
        for path in parts.paths(PICTURE, SEMANTIC):
            parts.model(path)
        self._lay_out(parts, 1, size, corner, canvas)
        return corner


class DetectionMixUp(_MixTwo):
    """Blend the image with another sample's, by a share drawn from Beta(alpha, alpha), and keep the objects of both.

    The other image is resized to fit inside this one, and put at a random place. A semantic mask gets the labels of
    the image with the larger share. The other sample comes as in `Mosaic`.

    >>> boxes = pixmill.Boxes([[10.0, 10, 50, 30]], "XYXY", (40, 60))
    >>> dataset = [(PIL.Image.new("RGB", (60, 40)), {"boxes": boxes, "labels": ["cat"]})] * 5
    >>> image, target = T.DetectionMixUp(dataset)(*dataset[0])
    >>> image.size, target["boxes"].shape, target["labels"]
    ((60, 40), (2, 4), ['cat', 'cat'])
    """

    __module__ = _PUBLIC_MODULE

    def __init__(
        self,
        dataset: Any = None,
        p: float = 1.0,
        alpha: float = 32.0,
        interpolation: Interpolation = "bilinear",
        antialias: bool | None = True,
        *,
        pre_transform: Pipeline | None = None,
        per_image: Sequence[str | int] | None = None,
    ) -> None:
        super().__init__(dataset, p, pre_transform, per_image, interpolation, antialias)
        self.alpha = checked_alpha(alpha)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return super().make_params(flat_inputs) | {"lam": beta_share(self.alpha)}

    def _mixed(self, parts: SampleParts, sizes: list[Size], params: Params) -> dict[Path, Any]:
        canvas, lam = sizes[0], arguments.probability(params["lam"], "lam")
        corner = self._lay_over(parts, canvas, _fitted(sizes[1], canvas), params)
        results = {path: _instances(parts, path, [(0, 0), corner], canvas) for path in parts.paths(INSTANCES)}
        for path in parts.paths(PICTURE, SEMANTIC):
            own, other = parts.columns[path]
            piece = Piece(other.pixels, *corner)
            if parts.kinds[path] is PICTURE:
                if own.container.mode == "1" or own.pixels.dtype is BOOL:
                    raise TypeError("DetectionMixUp cannot blend images of bools; convert them to uint8 first")
                results[path] = TaggedArray(blended(own.pixels, piece, lam), own.container)
            elif lam < 0.5:
                results[path] = TaggedArray(pasted(own.pixels, piece), own.container)
        return results


class CopyPaste(_MixTwo):
    """Paste objects of another sample onto the image: each with probability `share`, and at least one.

    An object is cut out by its instance mask, or else by its box. The sample's own masks and boxes shrink to what
    still shows, and hidden objects are dropped. The other image is shrunk if it does not fit inside this one, and put
    at a random place. It comes as in `Mosaic`.

    >>> def square(level, start):
    ...     masks = np.zeros((1, 8, 8), bool)
    ...     masks[:, start : start + 4, :4] = True
    ...     boxes = pixmill.Boxes([[0, start, 4, start + 4]], "XYXY", (8, 8))
    ...     return np.full((8, 8, 3), level, np.uint8), {"boxes": boxes, "masks": pixmill.Mask(masks)}
    >>> image, target = T.CopyPaste([square(9, 2)])(*square(1, 0))
    >>> image[:, 0, 0].tolist(), target["boxes"].data.tolist()
    ([1, 1, 9, 9, 9, 9, 1, 1], [[0, 0, 4, 2], [0, 2, 4, 6]])
    """

    __module__ = _PUBLIC_MODULE

    def __init__(
        self,
        dataset: Any = None,
        p: float = 1.0,
        share: float = 0.5,
        interpolation: Interpolation = "bilinear",
        antialias: bool | None = True,
        *,
        pre_transform: Pipeline | None = None,
        per_image: Sequence[str | int] | None = None,
    ) -> None:
        super().__init__(dataset, p, pre_transform, per_image, interpolation, antialias)
        self.share = arguments.probability(share, "share")

    def _chosen(self, count: int) -> np.ndarray:
        chosen = np.array([draws.chance(self.share) for _ in range(count)], bool)
        if count and not chosen.any():
            chosen[draws.below(count)] = True
        return chosen

    def _mixed(self, parts: SampleParts, sizes: list[Size], params: Params) -> dict[Path, Any]:
        canvas, size = sizes
        if parts.paths(SEMANTIC, KEYPOINTS) and not parts.paths(BOXES, INSTANCES):
            # No error, as two samples without objects may lack those keys.
            warnings.warn(
                "CopyPaste found no boxes or instance masks to cut objects out by, and pasted nothing; instance masks "
                'have the shape (objects, height, width), under a key such as "masks"',
                stacklevel=2,
            )
            parts.keep(1, np.zeros(parts.counts[1], bool))
            return {}
        parts.keep(1, self._chosen(parts.counts[1]))
        size = size if size[0] <= canvas[0] and size[1] <= canvas[1] else _fitted(size, canvas)
        corner = self._lay_over(parts, canvas, size, params)
        stencil = stencil_of(parts, corner, size, canvas)
        results = {}
        if stencil.any():
            left, top, right, bottom = bounds_of(stencil)
            cut, place = stencil[top:bottom, left:right], (top - corner[0], left - corner[1])
            for path in parts.paths(PICTURE, SEMANTIC):
                own, other = parts.columns[path]
                piece = Piece(other._window(*place, *cut.shape).pixels, top, left)
                results[path] = TaggedArray(covered(own.pixels, piece, cut), own.container)
            hide_under(parts, stencil)
        return results | {path: _instances(parts, path, [(0, 0), corner], canvas) for path in parts.paths(INSTANCES)}
