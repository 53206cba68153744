"""Which pixels pasted objects cover, what is left of the objects under them, and which objects are off the canvas."""

from typing import Any

import numpy as np

from ..core import boxes
from ..core.containers import ArrayContainer
from ..core.dtypes import BOOL
from ..core.layouts import layout_for
from ..core.roles import BOXES
from ..engine.primitives.values import cast
from ..engine.tagged import TaggedArray
from ..functional.collage import cleared
from .sample_parts import INSTANCES, SampleParts

_PLANES = ArrayContainer(layout_for(3, "CHW"))


def extents_of(tagged_boxes: Any) -> np.ndarray:
    """The left, top, right and bottom of an upright box around each, cut to the canvas."""
    points = tagged_boxes._outlines()
    if boxes.is_rotated(tagged_boxes.format):
        corners = points.reshape(-1, 4, 2)
        points = np.concatenate((corners.min(1), corners.max(1)), -1)
    return np.minimum(np.fmax(points, 0), tagged_boxes.canvas[::-1] * 2)


def bounds_of(plane: np.ndarray) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of what is set. Something must be."""
    rows = np.flatnonzero(plane.any(1))
    columns = np.flatnonzero(plane[rows[0] : rows[-1] + 1].any(0))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def _objects(parts: SampleParts, index: int, corner: tuple[int, int]) -> list[tuple[int, int, np.ndarray]]:
    """Each object of one sample as a top, a left and a bool array: its instance mask, or else its box."""
    if not parts.counts[index]:
        return []
    for path in (path for path in parts.paths(INSTANCES) if path in parts.of_objects):
        pixels = parts.columns[path][index].pixels
        if pixels.batch:
            raise ValueError(f"CopyPaste needs instance masks of three axes, got a batch of {pixels.batch}")
        return [(*corner, plane) for plane in np.asarray(TaggedArray(cast(pixels, BOOL), _PLANES))]
    extents = extents_of(parts.columns[parts.paths(BOXES)[0]][index]).round().astype(int).tolist()
    return [
        (top, left, np.ones((max(bottom - top, 0), max(right - left, 0)), bool)) for left, top, right, bottom in extents
    ]


def drop_off_canvas(parts: SampleParts, index: int, corner: tuple[int, int], canvas: tuple[int, int]) -> None:
    """Drop the objects of one sample that do not show, going by their boxes, or else by their instance masks."""
    if parts.paths(BOXES):
        extents = extents_of(parts.columns[parts.paths(BOXES)[0]][index])
        parts.keep(index, (extents[:, 2] > extents[:, 0]) & (extents[:, 3] > extents[:, 1]))
    elif parts.paths(INSTANCES):
        masks = parts.columns[parts.paths(INSTANCES)[0]][index]._window(-corner[0], -corner[1], *canvas).pixels
        shown = np.asarray(TaggedArray(cast(masks, BOOL), ArrayContainer(layout_for(3 + len(masks.batch), "CHW"))))
        parts.keep(index, np.count_nonzero(shown, (*range(len(masks.batch)), -2, -1)) > 0)


def stencil_of(
    parts: SampleParts, corner: tuple[int, int], size: tuple[int, int], canvas: tuple[int, int]
) -> np.ndarray:
    """The pixels of the canvas that the second sample's objects cover. That sample has this corner and size."""
    stencil, objects = np.zeros(canvas, bool), _objects(parts, 1, corner)
    for top, left, plane in objects:
        stencil[top : top + plane.shape[0], left : left + plane.shape[1]] |= plane
    inside = slice(corner[0], corner[0] + size[0]), slice(corner[1], corner[1] + size[1])
    within = np.zeros(canvas, bool)  # a box may reach outside its image
    within[inside] = stencil[inside]
    return within


def hide_under(parts: SampleParts, stencil: np.ndarray) -> None:
    """Take the stencil from the first sample's instance masks, shrink its boxes, and drop the objects that are gone."""
    shows, shrunk = np.ones(parts.counts[0], bool), {}
    for number, (top, left, plane) in enumerate(_objects(parts, 0, (0, 0))):
        over = stencil[top : top + plane.shape[0], left : left + plane.shape[1]]
        if (plane & over).any():
            rest = plane & ~over
            shows[number] = rest.any()
            if shows[number]:
                before, after = (np.add(bounds_of(each), (left, top) * 2) for each in (plane, rest))
                shrunk[number] = after, after != before
    for path in parts.paths(BOXES)[:1] if shrunk else ():
        own = parts.columns[path][0]
        if not boxes.is_rotated(own.format):
            outlines = own._outlines().copy()
            for number, (bounds, has_moved) in shrunk.items():
                outlines[number, has_moved] = bounds[has_moved]
            parts.columns[path][0] = own._with(boxes.from_outlines(outlines, own.format))
    parts.keep(0, shows)
    left, top, right, bottom = bounds_of(stencil)
    for column in (parts.columns[path] for path in parts.paths(INSTANCES)):
        if column[0] is not None and column[0].pixels.channels:
            column[0] = column[0]._with(cleared(column[0].pixels, top, left, stencil[top:bottom, left:right]))
