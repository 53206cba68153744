"""Several samples side by side: which of their parts belong together, and which have an entry for each object."""

import collections
import copy
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np
import torch

from ..core.annotations import plain_tensor
from ..core.roles import BOXES, FOREIGN, KEYPOINTS, MASK, OTHER, PICTURES, PLAIN, ROLE_OF_TYPE
from ..engine.border import TAGGED, role_of
from ..pipeline.image_choice import kind_of
from ..pipeline.structure import leaves_of
from ..pipeline.traced_sample import is_moved_by_steps
from .sanitizing import kept_objects, kept_rows

Path = tuple[Any, ...]
"""The keys and indices that lead to a part of a sample."""
PICTURE, SEMANTIC, INSTANCES, EXTRA = "picture", "semantic mask", "instance masks", "extra"
"""With `BOXES` and `KEYPOINTS`, the kinds of part. An extra has an entry for each object, as labels do."""

_LISTED = BOXES, KEYPOINTS, INSTANCES, EXTRA
_MUST_BE_MARKED = {"boxes": "Boxes", "bboxes": "Boxes", "keypoints": "KeyPoints", "masks": "Mask"}
_OF_THE_IMAGE, _OF_OBJECTS = ("image", "img", "size", "shape", "scale"), ("label", "area", "iscrowd")
_NAMES_OBJECTS = "box", "object", "instance"
"""Words in keys. They settle what lengths cannot: an `image_id` of shape (1,) beside one box, for one."""


def _is_marked(part: Any) -> bool:
    """Whether it is tagged, or of a class that says what it is."""
    return type(part) in TAGGED or ROLE_OF_TYPE[type(part)] not in (OTHER, PLAIN, FOREIGN)


def _kind_of(part: Any) -> str:
    role = role_of(part)
    return PICTURE if role in PICTURES else role


def _holds_marked(part: Any) -> bool:
    return any(map(_is_marked, leaves_of(part)))


def _entries(node: Any) -> Iterable[tuple[Any, Any]]:
    return node.items() if isinstance(node, dict) else enumerate(node)


def _lone_image(sample: Any) -> Any:
    """A sample's image, if all else in it is labels. Any other sample stays as it is."""
    moved = list(filter(is_moved_by_steps, leaves_of(sample)))
    return moved[0] if len(moved) == 1 else sample


def _key(path: Path) -> str:
    return path[-1].lower() if path and isinstance(path[-1], str) else ""


def _place(path: Path) -> str:
    return "sample" + "".join(f"[{key!r}]" for key in path)


def _length(part: Any) -> int | None:
    """The number of entries. A part that the sample lacks has none, and one that is no sequence gives None."""
    if part is None:
        return 0
    if type(part) in TAGGED:
        return part.shape[0] if role_of(part) in (BOXES, KEYPOINTS) else part.pixels.channels
    is_sequence = isinstance(part, (list, tuple)) or (role_of(part) in (PLAIN, FOREIGN) and part.ndim > 0)
    return len(part) if is_sequence else None


def _form(part: Any, kind: str) -> tuple[Any, ...]:
    """What parts must have in common to be put side by side."""
    if kind in (BOXES, KEYPOINTS):
        return (part.shape[1:],)
    pixels = part.pixels
    return pixels.dtype, pixels.batch, kind is INSTANCES or pixels.channels


def _described(part: Any, kind: str) -> str:
    if kind in (BOXES, KEYPOINTS):
        return f"the shape {part.shape}"
    pixels = part.pixels
    return f"{pixels.dtype} of {pixels.channels} channels" + (f" in a batch of {pixels.batch}" if pixels.batch else "")


def _concatenated(parts: list[Any]) -> Any:
    """In the type of the first. An empty one often has a default dtype or lacks an axis, and so does not count."""
    filled = [part for part in parts if len(part)] or parts[:1]
    if isinstance(parts[0], (list, tuple)):
        entries = (part.tolist() if hasattr(part, "tolist") else part for part in filled)
        return type(parts[0])(itertools.chain.from_iterable(entries))
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(filled)
    return torch.cat([plain_tensor(part).to(parts[0].device) for part in filled])


class SampleParts:
    """The parts of some samples. The first is the one being changed, and its images and annotations are tagged.

    `tag(part, index)` tags a part of that sample.
    """

    def __init__(
        self, step_name: str, samples: Sequence[Any], per_image: Collection[Any], tag: Callable[[Any, int], Any]
    ) -> None:
        self.name, self.own = step_name, samples[0]
        if type(self.own) in TAGGED:  # a dataset's `transform` gets no label beside its image
            samples = list(map(_lone_image, samples))
        self.columns: dict[Path, list[Any]] = collections.defaultdict(lambda: [None] * len(samples))
        """For each path, every sample's part there, or None."""
        self.lists: set[Path] = set()
        """The first sample's lists and tuples that hold parts. Any other, such as a list of labels, is one part."""
        for index, sample in enumerate(samples):
            self._gather(sample, (), index)
        self.kinds: dict[Path, str] = {}
        """Of the parts that are mixed. The others describe the whole image, and stay those of the first sample."""
        unmarked = [path for path in self.columns if not self._tag(path, tag)]
        lengths = {path: list(map(_length, column)) for path, column in self.columns.items()}
        groups = self._sort_out_masks(lengths)
        self.counts: list[Any] = list(groups[0]) if groups else [0] * len(samples)
        """The number of objects in each sample."""
        for path in unmarked if groups else ():
            if not (path and path[-1] in per_image) and self._is_extra(path, lengths[path], groups):
                self.kinds[path] = EXTRA
        self.of_objects = [path for path in self.paths(*_LISTED) if lengths[path] == self.counts]
        """The parts that lose an entry when an object is dropped."""
        for path, kind in self.kinds.items():
            for count, part in zip(self.counts, self.columns[path], strict=True):
                if part is None and (count or kind not in _LISTED):
                    raise self._unlike(path, f"one has no {kind} there")

    def _gather(self, node: Any, path: Path, index: int) -> None:
        is_list = isinstance(node, (list, tuple))
        if is_list and not index and _holds_marked(node):
            self.lists.add(path)
        if isinstance(node, dict) or (is_list and path in self.lists):
            for key, item in _entries(node):
                self._gather(item, (*path, key), index)
        else:
            self.columns[path][index] = node

    def _rebuilt(self, node: Any, path: Path, results: dict[Path, Any]) -> Any:
        """`node` with the results in place of its parts. A dict also gains those that only other samples had."""
        if not (isinstance(node, dict) or path in self.lists):
            return results.pop(path, node)
        items = {key: self._rebuilt(item, (*path, key), results) for key, item in _entries(node)}
        if not isinstance(node, dict):
            return type(node)(*items.values()) if hasattr(node, "_fields") else type(node)(items.values())
        rebuilt = copy.copy(node)
        rebuilt.update(items | {new[-1]: results.pop(new) for new in list(results) if new[:-1] == path})
        return rebuilt

    def _unlike(self, path: Path, how: str) -> ValueError:
        return ValueError(
            f"{self.name} needs samples of one kind, and at {_place(path)} {how}. The other samples do not pass "
            "through the steps before this one: put it first, or give it those steps as pre_transform"
        )

    def _tag(self, path: Path, tag: Callable[[Any, int], Any]) -> bool:
        """Whether the parts there are images or annotations. If so, they are tagged, and their kind is noted."""
        column = self.columns[path]
        first = next(filter(_is_marked, column), None)
        kind = None if first is None else _kind_of(first)
        for index, part in enumerate(column):
            if part is not None and _kind_of(part) is kind:
                column[index] = tag(part, index)
            elif _length(part) == 0:  # a sample without objects may have an empty list in the place of its boxes
                column[index] = None if kind else part
            elif kind is not None and _is_marked(part):
                raise self._unlike(path, f"they have a {kind} and a {_kind_of(part)}")
            elif kind is not None or _key(path) in _MUST_BE_MARKED or (role_of(part) is OTHER and _holds_marked(part)):
                mark = _MUST_BE_MARKED.get(_key(path), "Image, Mask, Boxes or KeyPoints")
                raise TypeError(
                    f"{self.name} would leave behind the {kind_of(part).__name__} at {_place(path)}; samples must be "
                    f"dicts, tuples and lists of one structure, with this part marked by pixmill.{mark}"
                )
        if kind is not None:
            self.kinds[path] = kind
        return kind is not None

    def _sort_out_masks(self, lengths: dict[Path, list[Any]]) -> list[list[Any]]:
        """Gives the numbers of entries of each annotation that has one for each object."""
        counted = [lengths[path] for path in self.paths(BOXES) or self.paths(KEYPOINTS)]
        for path in self.paths(MASK):
            batches = {mask.pixels.batch for mask in self.columns[path] if mask is not None}
            frames = self.columns[self.paths(PICTURE)[0]][0].pixels.batch
            if batches not in ({()}, {frames}):
                raise ValueError(
                    f"{self.name} needs masks of the shape (height, width) or (objects, height, width), with no other "
                    f"axes in front than the image has; got {sorted(batches)} in front at {_place(path)}"
                )
            self.kinds[path] = INSTANCES if self._holds_instances(path, lengths[path], counted) else SEMANTIC
        return [lengths[path] for kind in (BOXES, INSTANCES, KEYPOINTS) for path in self.paths(kind)]

    def _holds_instances(self, path: Path, lengths: list[Any], counted: list[list[Any]]) -> bool:
        """Whether a mask has a channel for each object, as opposed to labels for the whole image."""
        masks, key = self.columns[path], _key(path)
        if any(mask is not None and (mask.ndim < 3 or mask.container.mode) for mask in masks):
            return False
        if key.endswith("masks") or len(set(lengths)) > 1:
            return True
        return lengths in counted and not (key and lengths[0] == 1)

    def _is_extra(self, path: Path, lengths: list[Any], groups: list[list[Any]]) -> bool:
        key = _key(path)
        if None in lengths:
            return False
        if any(word in key for word in _OF_THE_IMAGE):  # but "box_sizes" is not, nor what follows the objects' number
            follows = len({length for length in lengths if length}) > 1
            return lengths in groups and (follows or any(word in key for word in _NAMES_OBJECTS))
        if lengths in groups:
            return True
        parts = [part for part in self.columns[path] if part is not None]
        varies = len(set(map(len, parts))) > 1 and role_of(parts[0]) is PLAIN
        if varies or any(word in key for word in _OF_OBJECTS):
            raise ValueError(
                f"{self.name} needs an entry for each object at {_place(path)}, got {lengths} entries for samples "
                f"with {groups[0]} objects; if it describes the whole image, pass per_image=[{path[-1]!r}]"
            )
        return False

    def sizes(self) -> list[tuple[int, int]]:
        """The height and width of each sample."""
        moved = zip(*(self.columns[path] for path, kind in self.kinds.items() if kind is not EXTRA), strict=True)
        found = [{part._size() for part in parts if part is not None} for parts in moved]
        if any(len(sizes) > 1 or 0 in min(sizes) for sizes in found):
            raise ValueError(
                f"{self.name} needs pixels, and one height and width for all parts of a sample; got the sizes {found}"
            )
        return list(map(min, found))

    def paths(self, *kinds: str) -> list[Path]:
        return [path for path, kind in self.kinds.items() if kind in kinds]

    def model(self, path: Path) -> Any:
        """The part whose dtype the result has. It raises unless the others can be put beside it."""
        parts, kind = [part for part in self.columns[path] if part is not None], self.kinds[path]
        parts = ([part for part in parts if _length(part)] or parts[:1]) if kind in _LISTED else parts
        if len({_form(part, kind) for part in parts}) > 1:
            forms = dict.fromkeys(_described(part, kind) for part in parts)
            raise self._unlike(path, f"they have {' and '.join(forms)}")
        modes = {part.container.mode for part in parts}  # which a tensor lacks, and the channels of a mask do not mind
        if kind is PICTURE and not modes.isdisjoint(("P", "PA")):
            raise TypeError(f"{self.name} cannot mix images whose palettes may differ; convert them to RGB")
        if len(modes if "1" in modes else modes - {None} if kind is PICTURE else ()) > 1:
            raise self._unlike(path, f"they have the modes {' and '.join(sorted(map(str, modes)))}")
        return parts[0]

    def keep(self, index: int, valid: np.ndarray) -> None:
        """Drop the other objects of one sample, with all that belongs to them."""
        if (count := int(np.count_nonzero(valid))) == len(valid):
            return
        self.counts[index] = count
        for column in map(self.columns.__getitem__, self.of_objects):
            part = column[index]
            if isinstance(part, (list, tuple)):
                column[index] = type(part)(itertools.compress(part, valid))
            else:
                column[index] = (kept_objects if type(part) in TAGGED else kept_rows)(part, valid)

    def _joined_coordinates(self, path: Path) -> Any:
        parts, model = [part for part in self.columns[path] if part is not None], self.model(path)
        first, filled = parts[0], [part for part in parts if part.shape[0]] or [model]
        dtype = next((part.numbers for part in filled if part.numbers.is_float), model.numbers)
        values = [(part._converted(first.format) if first.format else part).values for part in filled]
        return first._with(np.concatenate(values), dtype=dtype)

    def assembled(self, rasters: dict[Path, Any]) -> Any:
        """The first sample with these images and masks, and the objects of all samples."""
        results = rasters | {path: self._joined_coordinates(path) for path in self.paths(BOXES, KEYPOINTS)}
        for path in self.paths(EXTRA):
            if parts := [part for part in self.columns[path] if part is not None]:
                try:
                    results[path] = _concatenated(parts)
                except (RuntimeError, TypeError, ValueError) as error:
                    raise self._unlike(path, f"their entries cannot be joined ({error})") from error
        sample = self._rebuilt(self.own, (), results)
        if results:
            raise self._unlike(next(iter(results)), "the first has nothing")
        return sample
