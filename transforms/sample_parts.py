"""Several samples side by side: which of their parts belong together, and which have an entry for each object."""

import copy
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from ..core.annotations import plain_tensor
from ..core.roles import BOXES, FOREIGN, KEYPOINTS, MASK, PICTURES, PLAIN
from ..engine.border import TAGGED, role_of
from ..pipeline.structure import leaves_of
from .sanitizing import kept_objects, kept_rows

Path = tuple[Any, ...]
"""The keys and indices that lead to a part of a sample."""
PICTURE, SEMANTIC, INSTANCES, EXTRA = "picture", "semantic mask", "instance masks", "extra"
"""With `BOXES` and `KEYPOINTS`, the kinds of part. An extra has an entry for each object, as labels do."""

_MUST_BE_MARKED = {"boxes": "Boxes", "bboxes": "Boxes", "keypoints": "KeyPoints", "masks": "Mask"}
_OF_THE_IMAGE, _OF_OBJECTS = ("image", "img", "size", "shape", "scale"), ("label", "area", "iscrowd")
"""Words in keys. They settle what lengths cannot: an `image_id` of shape (1,) beside one box, for one."""


def _entries(node: Any, is_root: bool) -> list[tuple[Any, Any]] | None:
    """None for a part. A list that holds no image or annotation, such as one of labels, is one part."""
    if isinstance(node, dict):
        return list(node.items())
    if isinstance(node, (list, tuple)) and (is_root or not TAGGED.isdisjoint(map(type, leaves_of(node)))):
        return list(enumerate(node))
    return None


def _parts(node: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if (entries := _entries(node, not path)) is None:
        yield path, node
    for key, item in entries or ():
        yield from _parts(item, (*path, key))


def _rebuilt(node: Any, path: Path, results: dict[Path, Any]) -> Any:
    """`node` with the results in place of its parts. A dict also gains those that only other samples had."""
    if (entries := _entries(node, not path)) is None:
        return results.pop(path, node)
    items = {key: _rebuilt(item, (*path, key), results) for key, item in entries}
    if not isinstance(node, dict):
        return type(node)(*items.values()) if hasattr(node, "_fields") else type(node)(items.values())
    rebuilt = copy.copy(node)
    rebuilt.update(items | {new[-1]: results.pop(new) for new in list(results) if new[:-1] == path})
    return rebuilt


def _key(path: Path) -> str:
    return path[-1].lower() if path and isinstance(path[-1], str) else ""


def _place(path: Path) -> str:
    return "sample" + "".join(f"[{key!r}]" for key in path)


def _is_unannotated(parts: dict[Path, Any]) -> bool:
    return sum(type(part) in TAGGED for part in parts.values()) == 1


def _length(part: Any) -> int | None:
    """The number of entries. A part that the sample lacks has none, and one that is no sequence gives None."""
    if part is None:
        return 0
    if type(part) in TAGGED:
        return part.pixels.channels if role_of(part) is MASK else part.shape[0]
    is_sequence = isinstance(part, (list, tuple)) or (role_of(part) in (PLAIN, FOREIGN) and part.ndim > 0)
    return len(part) if is_sequence else None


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
    """The parts of some samples whose images and annotations are tagged. The first sample is the one being changed."""

    def __init__(self, step_name: str, samples: Sequence[Any], per_image: Collection[Any]) -> None:
        self.name, self.own = step_name, samples[0]
        each = [dict(_parts(sample)) for sample in samples]
        if () in each[0] and all(map(_is_unannotated, each)):  # a dataset's `transform` gets no label beside its image
            each = [{(): next(part for part in parts.values() if type(part) in TAGGED)} for parts in each]
        paths = dict.fromkeys(itertools.chain.from_iterable(each))
        self.columns = {path: [parts.get(path) for parts in each] for path in paths}
        """For each path, every sample's part there, or None."""
        self.kinds: dict[Path, str] = {}
        """Of the parts that are mixed. The others describe the whole image, and stay those of the first sample."""
        self._sort_out(per_image)

    def _lengths(self, path: Path) -> list[int | None]:
        return list(map(_length, self.columns[path]))

    def _sort_out(self, per_image: Collection[Any]) -> None:
        roles = {path: self._role(path) for path in self.columns}
        self.kinds = {path: role for path, role in roles.items() if role in (PICTURE, BOXES, KEYPOINTS)}
        counted = [self._lengths(path) for path in self.paths(BOXES) or self.paths(KEYPOINTS)]
        for path in (path for path, role in roles.items() if role is MASK):
            self.kinds[path] = INSTANCES if self._holds_instances(path, counted) else SEMANTIC
        groups = [self._lengths(path) for kind in (BOXES, INSTANCES, KEYPOINTS) for path in self.paths(kind)]
        self.counts: list[Any] = groups[0] if groups else [0] * len(next(iter(self.columns.values())))
        """The number of objects in each sample."""
        for path in (path for path, role in roles.items() if role is None and groups):
            if not (path and path[-1] in per_image) and self._is_extra(path, groups):
                self.kinds[path] = EXTRA
        listed = self.paths(BOXES, KEYPOINTS, INSTANCES, EXTRA)
        self.of_objects = [path for path in listed if self._lengths(path) == self.counts]
        """The parts that lose an entry when an object is dropped."""
        for path, kind in self.kinds.items():
            for count, part in zip(self.counts, self.columns[path], strict=True):
                if part is None and (count or kind in (PICTURE, SEMANTIC)):
                    raise self._unlike(path, f"one has no {kind} there")

    def _unlike(self, path: Path, how: str) -> ValueError:
        return ValueError(
            f"{self.name} needs samples of one kind, and at {_place(path)} {how}. The other samples do not pass "
            "through the steps before this one: put it first, or give it those steps as pre_transform"
        )

    def _role(self, path: Path) -> str | None:
        """None for a part that no step moves."""
        parts = [part for part in self.columns[path] if part is not None]
        roles = {PICTURE if role_of(part) in PICTURES else role_of(part) for part in parts if type(part) in TAGGED}
        unmarked = [part for part in parts if type(part) not in TAGGED and _length(part) != 0]
        if unmarked and _key(path) in _MUST_BE_MARKED:
            raise TypeError(
                f"{self.name} would leave behind {_place(path)}, which is not marked; mark it with "
                f"pixmill.{_MUST_BE_MARKED[_key(path)]}"
            )
        if not roles:
            for part in (part for part in unmarked if not TAGGED.isdisjoint(map(type, leaves_of(part)))):
                raise TypeError(f"{self.name} needs a sample of dicts, tuples and lists, got a {type(part).__name__}")
            return None
        if len(roles) > 1 or unmarked:
            found = [*sorted(roles), *(f"an unmarked {type(part).__name__}" for part in unmarked[:1])]
            raise self._unlike(path, f"they have {' and '.join(found)}")
        # A sample without objects may have an empty list or tensor in the place of its boxes.
        self.columns[path] = [part if type(part) in TAGGED else None for part in self.columns[path]]
        return roles.pop()

    def _holds_instances(self, path: Path, counted: list[list[Any]]) -> bool:
        """Whether a mask has a channel for each object, as opposed to labels for the whole image."""
        masks, lengths, key = self.columns[path], self._lengths(path), _key(path)
        if any(mask is not None and (mask.ndim < 3 or mask.container.mode) for mask in masks):
            return False
        if key.endswith("masks") or len(set(lengths)) > 1:
            return True
        return lengths in counted and not (key and lengths[0] == 1)

    def _is_extra(self, path: Path, groups: list[list[Any]]) -> bool:
        key, lengths = _key(path), self._lengths(path)
        if None in lengths or any(word in key for word in _OF_THE_IMAGE):
            return False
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

    def paths(self, *kinds: str) -> list[Path]:
        return [path for path, kind in self.kinds.items() if kind in kinds]

    def model(self, path: Path) -> Any:
        """The part whose dtype the result has. It raises unless the others can be put beside it."""
        parts, kind = [part for part in self.columns[path] if part is not None], self.kinds[path]
        parts = [part for part in parts if _length(part) != 0 or kind is PICTURE] or parts[:1]

        def form(part: Any) -> str:
            if kind in (BOXES, KEYPOINTS):
                return f"the shape {('N', *part.shape[1:])}"
            pixels = part.pixels
            channels = "" if kind is INSTANCES else f" of {pixels.channels} channels"
            return f"{pixels.dtype}{channels}" + (f" in a batch of {pixels.batch}" if pixels.batch else "")

        forms = dict.fromkeys(map(form, parts))
        modes = {part.container.mode for part in parts}
        modes = modes if "1" in modes else modes - {None} if kind is PICTURE else set()
        if len(forms) > 1 or len(modes) > 1:
            found = forms if len(forms) > 1 else sorted(f"the mode {mode}" for mode in modes)
            raise self._unlike(path, f"they have {' and '.join(found)}")
        return parts[0]

    def keep(self, index: int, valid: np.ndarray) -> None:
        """Drop the other objects of one sample, with all that belongs to them."""
        if valid.all():
            return
        self.counts[index] = int(valid.sum())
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
        sample = _rebuilt(self.own, (), results)
        if results:
            raise self._unlike(next(iter(results)), "the first has nothing")
        return sample
