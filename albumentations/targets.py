"""The named arguments of a call, such as `image=` and `bboxes=`, as a sample that any step can work on, and back."""

import random
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import torch

from ..core.annotations import Mask
from ..core.boxes import Canvas
from ..core.interception import check_has_values
from ..core.roles import BOXES, GEOMETRY, IMAGE, KEYPOINTS, MASK, PICTURES
from ..core.views import Views
from ..engine.border import role_of, tagged
from ..engine.tagged import TaggedArray
from ..pipeline import draws
from ..pipeline.image_choice import size_of
from ..pipeline.sample import Sample, name_of
from ..pipeline.steps import Runnable
from .arguments import unsupported
from .coordinates import KEYPOINT_COLUMNS, corner_of, filtered, params_of, table_of, tagged_table, with_table
from .labels import label_column, labels_like

Data = dict[str, Any]
ROLES = {"image": IMAGE, "images": IMAGE, "mask": MASK, "masks": MASK, "bboxes": BOXES, "keypoints": KEYPOINTS}
"""Each kind of target, which is also its usual name."""
VOLUMES = frozenset({"volume", "volumes", "mask3d", "masks3d"})
_PARAMS = {"bboxes": "bbox_params", "keypoints": "keypoint_params"}


class Rules(NamedTuple):
    """How to read a call: the arguments of its `Compose`."""

    bbox_params: Any = None
    keypoint_params: Any = None
    additional_targets: Mapping[str, str] = {}
    is_check_shapes: bool = True
    step: Any = None
    """What is called."""


def stacked(items: Sequence[Any]) -> Any:
    return torch.stack(list(items)) if isinstance(items[0], torch.Tensor) else np.stack(items)


def _raster(name: str, kind: str, value: Any) -> Any:
    """The leaf for an image, a mask or several of either."""
    several = kind.endswith("s")
    if several and isinstance(value, (list, tuple)):
        try:
            value = stacked(value)
        except (RuntimeError, TypeError, ValueError) as error:
            raise ValueError(f"{name} must be arrays of one shape, or tensors of one shape: {error}") from None
    if isinstance(value, PIL.Image.Image) and not several:
        return value if kind == "image" else Mask(value, layout="HW" if len(value.getbands()) == 1 else "HWC")
    if not isinstance(value, (np.ndarray, torch.Tensor)):
        accepted = "an array or a list of arrays" if several else "a NumPy array, a tensor or a PIL image"
        raise TypeError(f"{name} must be {accepted}, got {type(value).__name__}")
    axes, is_array = value.ndim - several, isinstance(value, np.ndarray)
    if axes not in (2, 3):
        raise ValueError(f"{name} must have {2 + several} or {3 + several} axes, got the shape {tuple(value.shape)}")
    if ROLES[kind] is MASK:
        return Mask(value, layout="HW" if axes == 2 else "HWC" if is_array else "CHW")
    return (value[..., None] if is_array else value[:, None]) if several and axes == 2 else value


def _size(leaf: Any) -> Canvas:
    if type(leaf) is np.ndarray and leaf.ndim < 4:
        return leaf.shape[:2]
    return size_of(leaf.data, leaf.layout) if isinstance(leaf, Mask) else size_of(leaf, None)


def _unmarked(leaf: Any) -> Any:
    if isinstance(leaf, Mask):
        return leaf.data
    is_mask = isinstance(leaf, TaggedArray) and hasattr(leaf.container, "inner")
    return TaggedArray(leaf.pixels, leaf.container.inner) if is_mask else leaf


def _numbers(name: str, value: Any, columns: int) -> np.ndarray:
    """A new float64 array with a row for each box or keypoint."""
    if isinstance(value, torch.Tensor):
        check_has_values(value, f"moving {name}")
    try:
        given = np.array(value.numpy(force=True) if isinstance(value, torch.Tensor) else value, np.float64)
    except (MemoryError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"{name} must be rows of numbers, with other labels in label_fields: {error}") from None
    if not given.size and (given.ndim != 2 or given.shape[1] < columns):
        return given.reshape(0, columns)
    if given.ndim != 2 or given.shape[1] < columns:
        raise ValueError(f"{name} must have a row of at least {columns} numbers for each, got the shape {given.shape}")
    return given


def table_from_hooks(name: str, value: Any, role: str, size: Canvas) -> np.ndarray:
    """Between albumentations' own steps, boxes are in fractions of the image, and keypoints have all five columns."""
    table = _numbers(name, value, 4 if role is BOXES else KEYPOINT_COLUMNS)
    if role is BOXES:
        table[:, :4] *= corner_of(size)
    return table


def table_for_hooks(leaf: Any) -> np.ndarray:
    table = table_of(leaf)
    if leaf.container.role is BOXES:
        table[:, :4] /= corner_of(leaf.canvas)
    return table


class NamedSample(Sample):
    """The sample of a call by names. Its leaves are the targets, images first. All else waits in `data`."""

    __slots__ = ("data", "kinds", "rules")
    is_named = True

    def __init__(self, data: Data, rules: Rules, layout: str | None, device: str | None) -> None:
        self.data, self.rules = data, rules
        if layout not in (None, "HWC"):
            raise ValueError(f"a call by names takes HWC arrays and CHW tensors, and no layout; got {layout!r}")
        self.kinds = kinds = self._kinds_in(data)
        """The kind of each target, by its name, in the order of the leaves."""
        leaves = [_raster(name, kind, data[name]) for name, kind in kinds.items() if kind not in _PARAMS]
        size = _size(leaves[0])
        if rules.is_check_shapes and len(leaves) > 1 and any(_size(leaf) != size for leaf in leaves[1:]):
            sizes = ", ".join(f"{name} {_size(leaf)}" for name, leaf in zip(kinds, leaves, strict=False))
            raise ValueError(
                f"images and masks must have one height and width, got {sizes}; is_check_shapes=False allows others"
            )
        leaves += [self._coordinates(name, kind, size) for name, kind in kinds.items() if kind in _PARAMS]
        super().__init__((leaves[0],), None, device)
        self._hold(leaves)

    def _kinds_in(self, data: Data) -> dict[str, str]:
        further = self.rules.additional_targets
        groups: dict[str, dict[str, str]] = {IMAGE: {}, MASK: {}, BOXES: {}, KEYPOINTS: {}}
        for name, value in data.items():
            kind = further.get(name, name)
            if kind in _PARAMS and not getattr(self.rules, _PARAMS[kind]) and not _may_move(self.rules.step, kind):
                continue  # no step needs their format, so they wait with the rest
            if kind in ROLES and value is not None:
                if kind in _PARAMS or not isinstance(value, (list, tuple)) or value:
                    groups[ROLES[kind]][name] = kind
            elif kind in VOLUMES and value is not None:
                raise unsupported(f"volumes, and got {name}=", "give the slices as images= and masks=")
        if not groups[IMAGE]:
            raise ValueError(f"a call needs an image in image= or images=, got none among {list(data)}")
        kinds: dict[str, str] = {}
        for group in groups.values():  # steps draw by the first image or mask, which is the one with the usual name
            kinds |= group if len(group) < 2 else {name: name for name in ROLES if name in group} | group
        return kinds

    def _hold(self, leaves: list[Any]) -> None:
        images = sum(ROLES[kind] is IMAGE for kind in self.kinds.values())
        pictures = None if images == 1 else (Views, [None] * images)
        self.structure = (tuple, [pictures, *[None] * (len(leaves) - images)]) if len(leaves) > 1 else None
        self.leaves, self.alone, self.sizes_checked = leaves, False, True

    def _label_fields(self, name: str, params: Any) -> list[str]:
        """They belong to the target that has the usual name, or else to the first of its kind."""
        kind = self.kinds[name]
        owner = kind if kind in self.kinds else next(key for key, each in self.kinds.items() if each == kind)
        return (params.label_fields or []) if name == owner else []

    def _coordinates(self, name: str, kind: str, size: Canvas) -> Any:
        params, value, role = getattr(self.rules, _PARAMS[kind]), self.data[name], ROLES[kind]
        if params is None:
            given = _numbers(name, value, 0)
            is_inner = given.shape[1] >= KEYPOINT_COLUMNS if role is KEYPOINTS else (abs(given[:, :4]) < 2).all()
            if len(given) and not (is_inner and isinstance(value, np.ndarray)):
                raise ValueError(f"{name} needs a Compose with {_PARAMS[kind]}, which names the format")
            return tagged_table(table_from_hooks(name, value, role, size), role, size, None)
        given = _numbers(name, value, params._columns())
        if fields := self._label_fields(name, params):
            numbers, given = given, np.empty((len(given), given.shape[1] + len(fields)))
            given[:, : -len(fields)] = numbers
            for place, field in enumerate(fields, -len(fields)):
                given[:, place] = label_column(field, self.data, name, len(given))
        return tagged_table(params._table(given, size), role, size, params)

    def _named_leaves(self) -> Any:
        if len(self.leaves) != len(self.kinds):
            raise ValueError(f"the steps must give one result for each of {list(self.kinds)}, got {len(self.leaves)}")
        return zip(self.kinds.items(), self.leaves, strict=True)

    def result(self, computed: bool = True) -> Data:
        """The call's result. Unless `computed`, a single image or mask that is still lazy stays so."""
        data, result = self.data, dict(self.data)
        for (name, kind), leaf in self._named_leaves():
            if kind in _PARAMS:
                result |= self._coordinates_back(name, tagged(leaf))
                continue
            if isinstance(leaf, TaggedArray) and (computed or kind.endswith("s")):
                leaf = leaf._deliver()
            if kind.endswith("s"):
                value, given = _unmarked(leaf), data[name]
                if kind == "images" and np.ndim(given[0]) == 2 and type(value) is np.ndarray and value.shape[-1] == 1:
                    value = value[..., 0]
                result[name] = list(value) if isinstance(given, (list, tuple)) else value
            else:
                result[name] = _unmarked(leaf)
        return result

    def _coordinates_back(self, name: str, leaf: Any) -> Data:
        params, given = params_of(leaf), self.data[name]
        if params is None:
            return {name: table_for_hooks(leaf) if isinstance(given, np.ndarray) else given}
        rows, labels = params._rows(table_of(filtered(leaf, at_end=True)), leaf.canvas), {}
        for field in reversed(self._label_fields(name, params)):
            labels[field], rows = labels_like(self.data[field], rows[:, -1]), rows[:, :-1]
        if not isinstance(given, (np.ndarray, torch.Tensor)):
            return {name: rows.tolist(), **labels}
        rows = np.ascontiguousarray(rows, np.float32)
        return {name: rows if isinstance(given, np.ndarray) else torch.from_numpy(rows), **labels}

    def call(self, step: Callable[..., Any]) -> None:
        if takes_names(step):
            return call_by_names(step, self, False)
        if len(self.leaves) > 1 and not isinstance(step, Runnable):
            raise TypeError(
                f"{name_of(step)} cannot take the targets {list(self.kinds)}; put a function in Lambda, and convert a "
                "step of torchvision's with pixmill.accelerate"
            )
        return super().call(step)


def takes_names(step: Any) -> bool:
    """Whether a step is albumentations' own, or is written like one."""
    return hasattr(type(step), "add_targets")


def _may_move(step: Any, kind: str) -> bool:
    """Whether a step may change that kind of target."""
    if not takes_names(step):
        return True
    if hasattr(step, "targets"):
        return kind in step.targets
    return not hasattr(step, "transforms") or any(_may_move(inner, kind) for inner in step.transforms)


def _places_by_name(sample: Sample) -> dict[str, tuple[str, int]]:
    """The kind and the place of each target. In a sample without names, they are named after their roles."""
    if isinstance(sample, NamedSample):
        return {name: (kind, place) for place, ((name, kind), _) in enumerate(sample._named_leaves())}
    places: dict[str, tuple[str, int]] = {}
    for place in sample.candidates():
        if (role := role_of(sample.leaves[place])) in GEOMETRY:
            kind = "image" if role in PICTURES else "bboxes" if role is BOXES else role
            kind += "s" if role is MASK and tagged(sample.leaves[place]).layout not in ("HW", "HWC") else ""
            places[f"{kind}{place}" if kind in places else kind] = kind, place
    return places


class HookData:
    """A sample as albumentations' own steps and hooks take it."""

    def __init__(self, sample: Sample) -> None:
        sample.compute()
        self.sample, self.places = sample, _places_by_name(sample)
        self.further = {name: kind for name, (kind, _) in self.places.items() if name != kind}
        self.data: Data = dict(sample.data) if isinstance(sample, NamedSample) else {}
        self.params: Data = {}
        """The `BboxParams` and `KeypointParams`, by the kind of target."""
        for name, (kind, place) in self.places.items():
            leaf = sample.leaves[place]
            if kind in _PARAMS:
                self.data[name] = table_for_hooks(leaf := tagged(leaf))
                self.params |= {kind: params} if (params := params_of(leaf)) else {}
            elif isinstance(value := _unmarked(leaf), torch.Tensor):
                self.data[name] = value
            else:  # a hook may write to it, and OpenCV needs it contiguous
                self.data[name] = np.array(value, order="C")

    def take_back(self, data: Data) -> None:
        sample, size = self.sample, None
        if not isinstance(data, dict) or not self.places.keys() <= data.keys():
            raise TypeError(f"a step must return a dict with {list(self.places)}, got {data!r:.60}")
        for name, (kind, place) in sorted(self.places.items(), key=lambda item: ROLES[item[1][0]] is not IMAGE):
            if kind not in _PARAMS:
                sample.leaves[place] = leaf = _raster(name, kind, data[name])
                size = size or _size(leaf)
            else:
                old = tagged(sample.leaves[place])
                if size in (None, old.canvas) and np.array_equal(data[name], table_for_hooks(old)):
                    sample.leaves[place] = filtered(old)  # fractions of the image would round them
                    continue
                table = table_from_hooks(name, data[name], ROLES[kind], size or old.canvas)
                table = table if len(table) else table_of(old)[:0]
                sample.leaves[place] = filtered(with_table(old, table, size))
        if isinstance(sample, NamedSample):  # the targets there say what types the caller wants
            sample.data = data | {name: sample.data[name] for name in self.places}


def python_generator() -> random.Random:
    """A new one, seeded by a draw of ours."""
    return random.Random(draws.below(1 << 62))


def numpy_generator() -> np.random.Generator:
    return np.random.default_rng(draws.below(1 << 62))


def call_by_names(step: Any, sample: Sample, forced: bool) -> None:
    """Run one of albumentations' own steps, or one whose `__call__` is the user's."""
    hooks = HookData(sample)
    step.add_targets(hooks.further)
    if hooks.params and hasattr(step, "set_processors") and not step.processors:  # its dropouts ask for those
        step.set_processors({kind: SimpleNamespace(params=params) for kind, params in hooks.params.items()})
    with sample.foreign(step):
        if hasattr(step, "set_random_state"):  # or every worker of a loader would draw the same
            step.set_random_state(numpy_generator(), python_generator())
        result = step(force_apply=True, **hooks.data) if forced else step(**hooks.data)
    hooks.take_back(result)
