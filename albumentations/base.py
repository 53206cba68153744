"""The bases of transforms, for our classes and for users' subclasses.

A class of ours draws in `make_params` and states its work on tagged arrays in `_change`, so it fuses. A user's class
defines albumentations' hooks, such as `apply`, which get real arrays. Here each set is also defined by the other.
"""

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..core import arguments
from ..core.annotations import Mask
from ..core.roles import BOXES, GEOMETRY, KEYPOINTS, MASK, PICTURES
from ..engine.border import role_of, tagged
from ..engine.tagged import TaggedArray
from ..pipeline.base import HOOKS
from ..pipeline.overrides import Untouched
from ..pipeline.redirection import draws_redirected
from ..pipeline.rehearsal import rehearse
from ..pipeline.sample import Params, Sample, listening
from .arguments import unsupported
from .coordinates import filtered, tagged_table
from .step import Step, as_arrays
from .targets import (
    ROLES,
    Data,
    HookData,
    numpy_generator,
    python_generator,
    stacked,
    table_for_hooks,
    table_from_hooks,
)

IMAGE_HOOKS = (
    *HOOKS,
    *("apply", "apply_to_images", "apply_with_params", "should_apply", "targets", "targets_as_params"),
    *("get_params", "get_params_dependent_on_data", "update_transform_params"),
)
_HOOKS_OF_TARGETS = "apply_to_mask", "apply_to_masks", "apply_to_bboxes", "apply_to_keypoints"


class _Fresh:
    """An attribute that is made anew on each read, unless the instance has one of its own."""

    def __init__(self, make: Callable[[Any], Any]) -> None:
        self.make = make

    def __get__(self, step: Any, cls: type) -> Any:
        return self if step is None else self.make(step)


class BasicTransform(Step):
    """The base of albumentations' transforms. A subclass names a method for each target in `targets`.

    `py_random` and `random_generator` are seeded from the pipeline's draws, so loader workers never repeat each other.

    >>> class Count(A.BasicTransform):
    ...     @property
    ...     def targets(self):
    ...         return {"count": lambda count, **params: count + 1}
    >>> Count(p=1)(image=np.zeros((2, 2), np.uint8), count=4)["count"]
    5
    """

    __slots__ = ("_latest",)  # outside the instance's dict, so that a call does not count as a change of the step
    _lazy = Untouched(*IMAGE_HOOKS)
    py_random, random_generator = _Fresh(lambda _: python_generator()), _Fresh(lambda _: numpy_generator())
    params = _Fresh(lambda step: step.get_applied_params())

    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        self.p = arguments.probability(p)

    def _change(self, inpt: Any, params: Params) -> Any:
        """State the work on a tagged image."""
        raise NotImplementedError(f"{type(self).__name__} must define apply(img, **params)")

    def transform(self, inpt: Any, params: Params) -> Any:
        return self._change(inpt, params)

    def _run(self, sample: Sample, forced: bool = False) -> None:
        as_arrays(sample)
        if not self._lazy:
            return self._run_hooks(sample, forced)
        places, leaves = sample.take(self._roles, self), sample.leaves
        inputs = sorted([leaves[i] for i in places], key=lambda leaf: role_of(leaf) not in PICTURES)
        params = self._params_if_applied(sample, inputs, forced)
        if params is None and self.p:
            rehearse((self,), inputs)
        return self._transform_leaves(sample, places, params)

    def _run_hooks(self, sample: Sample, forced: bool) -> None:
        latest, listener = SimpleNamespace(params={}), sample.listener
        self._latest = latest

        @functools.cache  # a step that is skipped needs no real arrays
        def real() -> HookData:
            hooks = HookData(sample)
            latest.further, latest.coordinates = hooks.further, hooks.params
            return hooks

        def draw() -> Params | None:
            if not self.should_apply(force_apply=forced):
                return None
            data = real().data
            params = self.update_transform_params(params=self.get_params(), data=data)
            if missing := [name for name in self.targets_as_params if name not in {"image", *data}]:
                raise ValueError(f"{type(self).__name__} needs the arguments {missing}, got {list(data)}")
            return params | self.get_params_dependent_on_data(params=params, data=data)

        with draws_redirected(), listening(None):
            params = draw() if listener is None else listener.params(self, draw)
        if params is not None:
            latest.params, hooks = params, real()
            with sample.foreign(self):
                result = self.apply_with_params(params, **hooks.data)
            hooks.take_back(result)

    def _of_latest_call(self, name: str) -> Any:
        return getattr(getattr(self, "_latest", None), name, {})

    # albumentations' hooks

    @property
    def targets(self) -> dict[str, Callable[..., Any]]:
        """The method for each kind of target."""
        return {"image": self.apply, "images": self.apply_to_images}

    @property
    def targets_as_params(self) -> list[str]:
        """The arguments that a call must have."""
        return []

    def should_apply(self, force_apply: bool = False) -> bool:
        """Draw whether the step runs."""
        return self._applies(force_apply)

    def get_params(self) -> Params:
        """Draw what does not depend on the targets."""
        return {}

    def update_transform_params(self, params: Params, data: Data) -> Params:
        """Add the image's `shape`, and the step's interpolation and fills if it has those."""
        own = {name: getattr(self, name) for name in ("interpolation", "fill", "fill_mask") if hasattr(self, name)}
        return params | {"shape": (data["image"] if "image" in data else data["images"][0]).shape} | own

    def get_params_dependent_on_data(self, params: Params, data: Data) -> Params:
        """Draw what depends on the targets, which are in `data`."""
        if not self._is_defined_by_us():
            return params
        kinds = [kind for kind in ROLES if data.get(kind) is not None and kind in self.targets]
        return self.make_params([self._leaf(kind, data[kind], params) for kind in kinds]) | params

    def apply_with_params(self, params: Params, *args: Any, **kwargs: Any) -> Data:
        """Give each target to its method."""
        methods, kinds = self.targets, {**self._additional_targets, **self._of_latest_call("further")}
        chosen = {name: methods.get(kinds.get(name, name)) for name, value in kwargs.items() if value is not None}
        return kwargs | {
            name: method(kwargs[name], **params)
            for name, method in chosen.items()
            if method and not (name in ("images", "masks") and not len(kwargs[name]))
        }

    def apply(self, img: Any, *args: Any, **params: Any) -> Any:  # type: ignore[override]
        """Transform one image."""
        if callable(img):  # a model that holds this step is calling `torch.nn.Module.apply`
            return super().apply(img)
        return self._by_own_change("image", img, params)

    def apply_to_images(self, images: Any, *args: Any, **params: Any) -> Any:
        """Transform each of a stack of images."""
        return stacked([self.apply(image, **params) for image in images])

    def get_applied_params(self) -> Params:
        """What the latest call drew, for a subclass with hooks of its own."""
        if self._lazy:
            raise unsupported("the params of a built-in step's latest call", "use Compose(save_applied_params=True)")
        return self._of_latest_call("params")

    def get_processor(self, key: str) -> Any:
        """For "bboxes" or "keypoints", an object whose `params` are those of the running call, or None."""
        params = self._of_latest_call("coordinates").get(key)
        return params and SimpleNamespace(params=params)

    def _is_defined_by_us(self) -> bool:
        return type(self)._change is not BasicTransform._change

    def _leaf(self, kind: str, value: Any, params: Params) -> Any:
        role = ROLES[kind]
        if role in (BOXES, KEYPOINTS):
            size, rules = tuple(params["shape"][:2]), self._of_latest_call("coordinates").get(kind)
            return tagged_table(table_from_hooks(kind, value, role, size), role, size, rules)
        if role is MASK:
            return tagged(Mask(value, layout="HW" if value.ndim == 2 + (kind == "masks") else "HWC"))
        return tagged(value)

    def _by_own_change(self, kind: str, value: Any, params: Params) -> Any:
        result = type(self).transform(self, self._leaf(kind, value, params), params)
        if role_of(result) in (BOXES, KEYPOINTS):
            return table_for_hooks(result)
        result = result._deliver() if type(result) is TaggedArray else result
        return result.data if isinstance(result, Mask) else result


class ImageOnlyTransform(BasicTransform):
    """The base of transforms that leave masks, boxes and keypoints alone. A subclass defines `apply`.

    >>> class Brighter(A.ImageOnlyTransform):
    ...     def get_params(self):
    ...         return {"amount": self.py_random.randint(5, 5)}
    ...     def apply(self, img, amount, **params):
    ...         return img + amount
    >>> Brighter(p=1)(image=np.zeros((1, 2), np.uint8))["image"]
    array([[5, 5]], dtype=uint8)
    """

    keeps_geometry = True


class DualTransform(BasicTransform):
    """The base of transforms that move masks, boxes and keypoints with the image.

    A subclass defines `apply`, which serves masks too, `apply_to_bboxes` for corners in fractions of the image, and
    `apply_to_keypoints` for rows of x, y, z, angle and scale.

    >>> class TopRow(A.DualTransform):
    ...     def apply(self, img, **params):
    ...         return img[:1]
    >>> TopRow(p=1)(image=np.zeros((4, 2, 3), np.uint8), mask=np.ones((4, 2), np.uint8))["mask"]
    array([[1, 1]], dtype=uint8)
    """

    _roles = GEOMETRY
    _lazy = Untouched(*IMAGE_HOOKS, *_HOOKS_OF_TARGETS)
    _apply_is_ours = Untouched("apply")

    def _change_mask(self, inpt: Any, params: Params) -> Any:
        return self._change(inpt, params)

    def _change_boxes(self, inpt: Any, params: Params) -> Any:
        return self._change(inpt, params)

    def _change_keypoints(self, inpt: Any, params: Params) -> Any:
        return self._change(inpt, params)

    def transform(self, inpt: Any, params: Params) -> Any:
        role = inpt.container.role
        if role is BOXES:
            return filtered(self._change_boxes(inpt, params))
        if role is KEYPOINTS:
            return filtered(self._change_keypoints(inpt, params))
        return self._change_mask(inpt, params) if role is MASK else self._change(inpt, params)

    @property
    def targets(self) -> dict[str, Callable[..., Any]]:
        masks = {"mask": self.apply_to_mask, "masks": self.apply_to_masks}
        return super().targets | masks | {"bboxes": self.apply_to_bboxes, "keypoints": self.apply_to_keypoints}

    def apply_to_mask(self, mask: Any, *args: Any, **params: Any) -> Any:
        """Transform one mask, by default as `apply` does an image."""
        has_own_way = type(self)._change_mask is not DualTransform._change_mask
        has_own_arguments = hasattr(self, "mask_interpolation") or hasattr(self, "fill_mask")
        if self._apply_is_ours or has_own_way or (has_own_arguments and self._is_defined_by_us()):
            return self._by_own_change("mask", mask, params)
        return self.apply(mask, *args, **params)

    def apply_to_masks(self, masks: Any, *args: Any, **params: Any) -> Any:
        """Transform each of a stack of masks."""
        return stacked([self.apply_to_mask(mask, **params) for mask in masks])

    def apply_to_bboxes(self, bboxes: np.ndarray, *args: Any, **params: Any) -> np.ndarray:
        """Move boxes, whose further columns must stay with them."""
        return self._moved_by_us("bboxes", bboxes, params)

    def apply_to_keypoints(self, keypoints: np.ndarray, *args: Any, **params: Any) -> np.ndarray:
        """Move keypoints, whose further columns must stay with them."""
        return self._moved_by_us("keypoints", keypoints, params)

    def _moved_by_us(self, kind: str, rows: np.ndarray, params: Params) -> np.ndarray:
        if not self._is_defined_by_us():
            raise NotImplementedError(f"{type(self).__name__} must define apply_to_{kind}({kind}, **params)")
        return self._by_own_change(kind, rows, params)
