"""Steps that do nothing, or call the user's functions."""

from collections.abc import Callable
from typing import Any

from ..pipeline.overrides import Untouched
from ..pipeline.sample import Params
from .base import IMAGE_HOOKS, DualTransform

Function = Callable[..., Any] | None


class NoOp(DualTransform):
    """Leave all targets as they are. In a `OneOf`, its `p` is the weight of doing nothing.

    >>> A.NoOp()(image=np.array([[1, 2]], np.uint8))["image"]
    array([[1, 2]], dtype=uint8)
    """

    def _change(self, inpt: Any, params: Params) -> Any:
        return inpt


class _Never(Untouched):
    def __get__(self, step: Any, cls: type) -> bool:
        return False


class Lambda(NoOp):
    """Call a function for each kind of target. It gets real arrays, and keywords such as `shape`.

    >>> A.Lambda(image=lambda image, **params: image * 2)(image=np.array([[1, 2]], np.uint8))["image"]
    array([[2, 4]], dtype=uint8)
    """

    _lazy = _Never(*IMAGE_HOOKS)

    def __init__(
        self,
        image: Function = None,
        mask: Function = None,
        keypoints: Function = None,
        bboxes: Function = None,
        name: str | None = None,
        p: float = 1.0,
    ) -> None:
        super().__init__(p)
        given = {"image": image, "mask": mask, "keypoints": keypoints, "bboxes": bboxes}
        for kind, function in given.items():
            if function is not None and not callable(function):
                raise TypeError(f"{kind} must be a function or None, got {function!r:.60}")
        self.custom_apply_fns = {kind: function for kind, function in given.items() if function is not None}
        self.name = name

    def _called(self, kind: str, value: Any, params: Params) -> Any:
        return self.custom_apply_fns[kind](value, **params) if kind in self.custom_apply_fns else value

    def get_params_dependent_on_data(self, params: Params, data: dict[str, Any]) -> Params:
        return params

    def apply(self, img: Any, *args: Any, **params: Any) -> Any:  # type: ignore[override]
        return super().apply(img) if callable(img) else self._called("image", img, params)

    def apply_to_mask(self, mask: Any, *args: Any, **params: Any) -> Any:
        return self._called("mask", mask, params)

    def apply_to_bboxes(self, bboxes: Any, *args: Any, **params: Any) -> Any:
        return self._called("bboxes", bboxes, params)

    def apply_to_keypoints(self, keypoints: Any, *args: Any, **params: Any) -> Any:
        return self._called("keypoints", keypoints, params)

    def extra_repr(self) -> str:
        return f"name={self.name!r}, p={self.p}"
