"""The way back: from a pipeline's result to its input, by undoing a record's moves from the last to the first."""

import copy
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ..core import arguments, boxes
from ..core.annotations import checked_canvas
from ..core.arithmetic.borders import CONSTANT
from ..core.dtypes import FLOAT64
from ..core.roles import BOXES, KEYPOINTS, MASK, OTHER, PLAIN
from ..core.warps import Affine, Mapping, Perspective, landing_places
from ..engine.border import role_of, tag, tagged
from ..engine.coordinates import CoordinateContainer, TaggedBoxes, TaggedKeyPoints
from ..engine.tagged import TaggedArray
from ..engine.tracking import keypoints_swapped
from .image_choice import has_size
from .keypoint_scores import with_scores_swapped
from .routes import FOREIGN, OPAQUE, Entry, Size, size_after

_ROLE_OF_KEY = {"boxes": BOXES, "bboxes": BOXES, "keypoints": KEYPOINTS, "masks": MASK, "mask": MASK}
"""What a detector's plain arrays are."""
_MOST_COLUMNS = 8
"""A longer row is not one keypoint but several, as in COCO's files."""


def _numbers(entry: Entry, key: str, count: int, check: Any = arguments.number, *bounds: int) -> tuple[Any, ...]:
    if len(entry[key]) != count:
        raise ValueError(f"{key} must be {count} numbers, got {entry[key]!r:.60}")
    return tuple(check(key, value, *bounds) for value in entry[key])


def _inverted(matrix: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        inverse = np.linalg.inv(matrix)
        inverse /= inverse[2, 2]
    if not np.isfinite(inverse).all():
        raise ValueError(f"the matrix {matrix.tolist()} has no inverse")
    return inverse


def _warps_back(entry: Entry, before: Size, after: Size) -> tuple[Mapping, Mapping]:
    """The inverse of a warp for pixels, and that for coordinates."""
    if entry["move"] == "perspective":
        matrix = np.reshape([*_numbers(entry, "coefficients", 8), 1], (3, 3))
        return (back := Perspective(tuple(_inverted(matrix).ravel()[:8].tolist()), *before)), back
    forward = Affine(_numbers(entry, "matrix", 6), *after, bool(entry["expanded"]))
    inverse = _inverted(np.reshape([*forward.matrix, 0, 0, 1], (3, 3)))[:2]
    # After an expanded turn, coordinates lie a fraction of a pixel from their pixels, as in torchvision.
    middle = landing_places(forward, np.array(before[::-1]) / 2, before, np.trunc) - np.array(after[::-1]) / 2
    for_coordinates = np.column_stack((inverse[:, :2], middle))
    return Affine(tuple(inverse.ravel().tolist()), *before), Affine(tuple(for_coordinates.ravel().tolist()), *before)


class WayBack:
    """One route of a record, checked and reversed."""

    def __init__(self, route: Any, ignore: Collection[str], fill: tuple[float, ...], format: str) -> None:
        self.fill, self.format = fill, boxes.DATASET_FORMATS.get(format, format)
        self.in_fractions = format in boxes.IN_FRACTIONS
        self.moves: list[tuple[Any, ...]] = []
        opaque: list[str] = []
        foreign: list[str] = []
        try:
            self.start = self.size = checked_canvas(route["size"])
            for entry in route["moves"]:
                if entry["move"] == OPAQUE:
                    opaque.append(f"{entry['step']} has no inverse: {entry['why']}")
                elif entry["move"] != FOREIGN:
                    self._add(entry)
                elif entry["step"] not in ignore:
                    foreign.append(
                        f"{entry['step']} has no inverse: it is not pixmill's code, and may have moved pixels; if it "
                        f"moves none, pass ignore=[{entry['step']!r}]"
                    )
        except (LookupError, TypeError, ValueError) as error:
            raise ValueError(f'the record\'s "routes" are damaged: {error!r}') from error
        if refusals := opaque + foreign:
            raise ValueError(refusals[0])

    def _add(self, entry: Entry) -> None:
        kind, before = entry["move"], self.size
        self.size = size_after(entry, before)
        if kind == "window":
            top, left = _numbers(entry, "corner", 2, arguments.integer)
            move: tuple[Any, ...] = kind, -top, -left, *before
        elif kind == "flip":
            move = kind, *(-1 if step < 0 else 1 for step in _numbers(entry, "steps", 2))
        elif kind == "transpose":
            move = (kind,)
        elif kind == "resize":
            move = kind, *before
        elif kind == "swap":
            move = kind, arguments.index_pairs("pairs", entry["pairs"])
        elif kind in ("affine", "perspective"):
            move = "warp", *_warps_back(entry, before, self.size)
        else:
            raise ValueError(f"no move is called {kind!r}")
        self.moves.insert(0, move)

    def _swaps(self) -> list[Any]:
        return [move[1] for move in self.moves if move[0] == "swap"]

    def _moved(self, item: Any, blends: bool = False) -> Any:
        is_raster = isinstance(item, TaggedArray)
        if item._size() != self.size:
            raise ValueError(
                f"predictions must have the height and width of the pipeline's result, {self.size}; got "
                f"{item._size()} in {'a map' if is_raster else 'a canvas_size of ' + item.container.role}"
            )
        for kind, *how in self.moves:
            if kind == "window":
                item = item._window(*how, CONSTANT, self.fill)
            elif kind == "flip":
                item = item._flipped(*how)
            elif kind == "transpose":
                item = item._transposed()
            elif kind == "resize":
                item = item._resized(*how, "bilinear" if blends else "nearest-exact", False)
            elif kind == "swap":
                item = keypoints_swapped(item, *how)
            else:
                item = item._warped(how[not is_raster], "bilinear" if blends else "nearest", CONSTANT, self.fill)
        return item

    def _coordinates(self, item: Any) -> Any:
        """They travel as float64, and are clamped and rounded once, at the end."""
        exact = item._with(item.values.astype(np.float64), dtype=FLOAT64)
        exact.clamping_mode = None
        exact = self._moved(exact)
        if type(item) is TaggedBoxes:
            exact = exact._placed(exact.values, self.start, item.clamping_mode)
        return item._with(exact.values.round() if item.numbers.is_integer else exact.values, self.start)

    def _plain_coordinates(self, value: Any, key: str, role: str) -> Any:
        """Further columns, such as a score or a visibility, stay with their row."""
        if isinstance(value, (list, tuple)):
            return type(value)(self._plain_coordinates(arguments.as_numbers(value), key, role).tolist())
        container, count = CoordinateContainer(value, role), boxes.NUMBERS_IN[self.format] if role is BOXES else 2
        values, dtype = container.read()
        if not values.size:
            return value
        if not values.ndim or values.shape[-1] < count or (role is KEYPOINTS and values.shape[-1] > _MOST_COLUMNS):
            raise ValueError(
                f"{key} must have a row for each, which begins with its {count} numbers; got {values.shape}"
            )
        if role is KEYPOINTS:
            moved = self._coordinates(TaggedKeyPoints(container, values[..., :count], dtype, self.size)).values
        else:
            unit, original_unit = (size[::-1] * 2 if self.in_fractions else 1 for size in (self.size, self.start))
            item = TaggedBoxes(container, values[..., :count] * unit, dtype, self.size, self.format, "soft")
            moved = self._coordinates(item).values / original_unit
        further = TaggedKeyPoints(container, values[..., count:], dtype, self.size)
        for pairs in self._swaps() if role is KEYPOINTS else ():
            further = keypoints_swapped(further, pairs)
        return container.wrap(np.concatenate((moved, further.values), -1), dtype)

    def _raster(self, value: Any) -> Any:
        """Marked images and plain floats are blended. Masks and plain integers may be labels, and are not."""
        if role_of(value) is not PLAIN:
            return self._moved(tag(value), role_of(value) is not MASK)._deliver()
        is_last = tuple(value.shape[-2:]) != self.size and tuple(value.shape[-3:-1]) == self.size
        item = tag(value, "HW" if value.ndim < 3 else "HWC" if is_last else "CHW")
        return self._moved(item, item.pixels.dtype.is_float)._deliver()

    def _undone(self, value: Any, key: str, shapes: dict[str, Any]) -> Any:
        """`shapes` gets that of each thing that is moved, by its role."""
        role, named = role_of(value), _ROLE_OF_KEY.get(key)
        if isinstance(value, dict):
            result, own = copy.copy(value), dict[str, Any]()
            for name, item in value.items():
                result[name] = self._undone(item, str(name), own)
            shapes |= own
            holds_keypoints = "keypoints" in value or KEYPOINTS in map(role_of, value.values())
            for pairs in self._swaps() if holds_keypoints and all(own.get(KEYPOINTS, (0,))) else ():
                result = with_scores_swapped(result, own[KEYPOINTS], pairs)
            return result
        if isinstance(value, (list, tuple)) and (
            named in (None, MASK) or any(role_of(each) is not OTHER for each in value)
        ):
            items = [self._undone(item, key, shapes) for item in value]
            return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
        if role in (BOXES, KEYPOINTS):
            shapes[role] = value.shape
            return self._coordinates(tagged(value))._deliver()
        if named in (BOXES, KEYPOINTS) and value is not None:
            result, shapes[named] = self._plain_coordinates(value, key, named), tuple(np.shape(value))
            return result
        if role is OTHER or (role is PLAIN and value.ndim < 2):
            return value
        if role is PLAIN and not (named or has_size(value, self.size)):
            if (usual := key.rpartition("_")[2]) in _ROLE_OF_KEY and usual != "mask":  # but for an "attention_mask"
                raise ValueError(
                    f"predictions has {key!r}, which would be left behind; put it under the key {usual!r}, in pixels "
                    "of the pipeline's result, or leave it out"
                )
            return value
        shapes[MASK] = ()
        return self._raster(value)

    def __call__(self, predictions: Any) -> Any:
        shapes: dict[str, Any] = {}
        result = self._undone(predictions, "", shapes)
        if not shapes:
            raise TypeError(
                'predictions must hold boxes, keypoints or masks: marked ones, plain ones under the keys "boxes", '
                f'"keypoints" and "masks", or a map of the result\'s height and width {self.size}; got '
                f"{predictions!r:.80}"
            )
        return result


def inverted(routes: Sequence[Any], predictions: Any, ignore: Any, fill: Any, format: Any) -> Any:
    if isinstance(ignore, str) or not (arguments.is_sequence(ignore) and all(isinstance(name, str) for name in ignore)):
        raise TypeError(f"ignore must be a list of names of steps, got {ignore!r:.60}")
    format = format if isinstance(format, str) and format in boxes.DATASET_FORMATS else boxes.format_name(format)
    options = ignore, arguments.fill_values(fill), format
    if not routes:
        raise ValueError("the record cannot be inverted, as the pipeline had no image to follow")
    if all(route == routes[0] for route in routes):
        return WayBack(routes[0], *options)(predictions)
    ways = [WayBack(route, *options) for route in routes]
    if not (isinstance(predictions, (list, tuple)) or role_of(predictions) is PLAIN) or len(predictions) != len(ways):
        raise ValueError(
            f"predictions must be a list with an entry for each of the {len(ways)} images that the pipeline gave, "
            f"which have moved in different ways; got {predictions!r:.60}"
        )
    return [way(each) for way, each in zip(ways, predictions, strict=True)]
