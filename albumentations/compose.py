"""`Compose`: a pipeline, with the rules by which it reads a call."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import PIL.Image
import torch

from ..core import arguments
from ..core.roles import ANNOTATIONS
from ..engine.border import role_of
from ..engine.destinations import Destination
from ..pipeline import draws
from ..pipeline.recording import Record
from ..pipeline.sample import Sample, step_name
from ..pipeline.segments import run_own
from ..pipeline.steps import OWN_PROGRAMS, is_called_as_usual
from .arguments import interpolation_flag
from .base import DualTransform
from .containers import FILTER, BaseCompose, Sequential, Steps
from .coordinates import is_table
from .noting import Noting, heard_by
from .params import BboxParams, KeypointParams, Params, checked_params
from .step import Step, as_arrays
from .targets import ROLES, Data, NamedSample, Rules, takes_names


class InOrder(BaseCompose):
    """The steps of a `Compose`, which become programs. The `Compose` itself only reads the call."""

    _runs_in_order = True
    has_coordinates = False

    def _inner_steps(self) -> Sequence[Any]:
        steps: list[Any] = []
        for step in super()._inner_steps():
            # Boxes that are too small from the start go after the first step, even if that one is skipped.
            filters = (isinstance(step, DualTransform) and step.p >= 1) or (takes_names(step) and bool(steps))
            steps += [step, FILTER] if self.has_coordinates and not filters else [step]
        return steps

    def _run(self, sample: Sample, forced: bool = False) -> None:
        steps = self._inner_steps()
        self._run_steps(steps, range(len(steps)), sample)


def steps_in(container: Any) -> Iterator[Any]:
    """All that it holds, at any depth."""
    for step in container.transforms:
        yield step
        if takes_names(step) and hasattr(step, "transforms"):
            yield from steps_in(step)


class Compose(BaseCompose):
    """Run transforms in order on the targets of a call: `image`, `images`, `mask`, `masks`, `bboxes` and `keypoints`.

    The result is a dict with the same keys. A dict of targets may also be the one argument, as `Collate` gives it.
    `additional_targets` gives further names a kind. Without a `seed`, draws come from torch's generator.

    >>> pipeline = A.Compose([A.HorizontalFlip(p=1), A.ToTensorV2()])
    >>> result = pipeline(image=np.zeros((1, 3, 3), np.uint8), mask=np.array([[0, 1, 2]], np.uint8))
    >>> result["image"].shape, result["mask"]
    (torch.Size([3, 1, 3]), tensor([[2, 1, 0]], dtype=torch.uint8))
    """

    _in_python, _needs_real_images = OWN_PROGRAMS, True

    def __init__(
        self,
        transforms: Steps,
        bbox_params: BboxParams | dict[str, Any] | None = None,
        keypoint_params: KeypointParams | dict[str, Any] | None = None,
        additional_targets: Mapping[str, str] | None = None,
        p: float = 1.0,
        is_check_shapes: bool = True,
        strict: bool = False,
        mask_interpolation: int | None = None,
        seed: int | None = None,
        save_applied_params: bool = False,
    ) -> None:
        Step.__init__(self)
        self.bbox_params = checked_params("bbox_params", bbox_params, BboxParams)
        self.keypoint_params = checked_params("keypoint_params", keypoint_params, KeypointParams)
        self._hold(transforms, p)
        self.add_targets(additional_targets)
        self.is_check_shapes = arguments.flag("is_check_shapes", is_check_shapes)
        self.strict = arguments.flag("strict", strict)
        for step in steps_in(self) if self.strict else ():
            if unknown := getattr(step, "invalid_args", None):
                raise ValueError(f"{type(step).__name__} has no argument {', '.join(map(repr, unknown))}")
        self.set_mask_interpolation(mask_interpolation)
        self.set_random_seed(seed)
        self.save_applied_params = arguments.flag("save_applied_params", save_applied_params)

    def _hold(self, transforms: Steps, p: float) -> None:
        body = InOrder(transforms, p)
        body.has_coordinates = bool(self.bbox_params or self.keypoint_params)
        self._parts = body, Sequential([body], p)
        """Its steps, and the same behind its chance."""

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        twin._hold(self.transforms, self.p)
        return twin

    @property
    def transforms(self) -> Steps:
        return self._parts[0].transforms

    @transforms.setter
    def transforms(self, steps: Steps) -> None:
        self._parts[0].transforms = steps

    @property
    def p(self) -> float:
        return self._parts[1].p

    @p.setter
    def p(self, p: float) -> None:
        for part in self._parts:  # whichever an outer pipeline has traced must show the change
            part.p = p

    @property
    def additional_targets(self) -> dict[str, str]:
        return dict(self._additional_targets)

    def set_mask_interpolation(self, mask_interpolation: int | None) -> None:
        """Give every step that resamples masks this flag. None leaves them as they are."""
        self.mask_interpolation = mask_interpolation
        if mask_interpolation is not None:
            flag = interpolation_flag("mask_interpolation", mask_interpolation, range(7))
            for step in steps_in(self):
                if hasattr(step, "mask_interpolation"):
                    step.mask_interpolation = flag

    @classmethod
    def _arguments_of(cls, step: Any) -> dict[str, Any]:
        given = super()._arguments_of(step)
        return {name: dict(vars(value)) if isinstance(value, Params) else value for name, value in given.items()}

    def _takes_whole(self, value: Any) -> bool:
        """For `Collate`, which would otherwise give it a sample's image alone."""
        return _is_by_names(value) or any(self._rules()[:2])

    def _marked(self, value: Any) -> Any:
        """A dict of targets as a sample whose types say what its parts are, for showing it. Any other stays."""
        if not _is_by_names(value) or _has_marks(Sample((value,), None)):
            return value
        return NamedSample(dict(value), self._rules(), None, None).value()

    def _own_rules(self) -> Rules:
        return Rules(self.bbox_params, self.keypoint_params, self._additional_targets, self.is_check_shapes, self)

    def _nested(self) -> Any:
        is_plain = is_called_as_usual(self) and not (self.device or self.layout)
        return self._parts[self.p < 1] if is_plain else self

    def _inner_steps(self) -> Sequence[Any]:
        return self._parts[:1]

    def _applies(self, forced: bool) -> bool:
        return forced or super()._applies(forced)

    def _only_runs_steps(self) -> bool:
        """Whether a call with an image alone is nothing but a call of its steps."""
        is_plain = self._parts[1].p >= 1 and not (self.strict or self.save_applied_params or self.device or self.layout)
        return is_plain and self._forward_is_ours and not (self._forward_hooks or self._forward_pre_hooks)

    def _for_lone_images(self) -> Any:
        is_seeded = self._stream is not None and draws.state.generator is None
        return self._parts[0] if self._only_runs_steps() and not is_seeded else self

    def _result_for(self, sample: NamedSample, forced: bool) -> Data:
        return sample.result() if self._run_body(sample, forced, Destination()) else _as_given(sample)

    def _run_body(self, sample: Sample, forced: bool, destination: Destination | None) -> bool:
        """Whether the steps have run."""
        as_arrays(sample)
        if self.strict and isinstance(sample, NamedSample):
            self._check_names(sample)
        if not (self.save_applied_params and isinstance(sample, NamedSample)):
            return self._run_if_drawn(sample, forced, destination)
        with heard_by(noting := Noting(sample.listener), sample):
            has_run = self._run_if_drawn(sample, forced, destination)
        sample.data["applied_transforms"] = [(step_name(step), params) for step, params in noting.applied]
        return has_run

    def _run_if_drawn(self, sample: Sample, forced: bool, destination: Destination | None) -> bool:
        body = self._parts[0]
        if has_run := body.p >= 1 or self._params_if_applied(sample, [], forced) is not None:
            run_own(body, sample, destination)
        return has_run

    def _check_names(self, sample: NamedSample) -> None:
        known = {*ROLES, *sample.rules.additional_targets}
        for params in filter(None, sample.rules[:2]):
            known |= {"labels", *(params.label_fields or ())}
        for step in steps_in(self):
            known |= {*getattr(step, "targets_as_params", ()), *getattr(step, "targets", ())}
        if unknown := [name for name in sample.data if name not in known]:
            raise ValueError(f"with strict=True, a call may have only {sorted(known)}; got {unknown}")

    def _run(self, sample: Sample, forced: bool = False) -> None:
        with self._drawing():
            self._run_sample(sample, forced)

    def _run_sample(self, sample: Sample, forced: bool) -> None:
        destination, sample.destination = sample.destination, None
        if isinstance(sample, NamedSample):
            self._run_body(sample, forced, destination)
            return
        value, rules = sample.assembled(), self._rules()
        if _is_by_names(value) and not _has_marks(sample):
            sample.compute()
            named = NamedSample(dict(sample.assembled()), rules, sample.layout, sample.device)
            named.borrows = sample.borrows
            if "images" in named.kinds.values():  # those go back in the caller's form, so they must be real
                destination = Destination()
            has_run = self._run_body(named, forced, destination)
            sample.become(named.result(computed=False) if has_run else _as_given(named))
            sample.borrows = named.borrows
        elif (rules.bbox_params or rules.keypoint_params) and not any(map(is_table, sample.leaves)):
            raise TypeError(
                "a Compose with bbox_params or keypoint_params needs its targets by name, as in "
                "pipeline(image=image, bboxes=bboxes), or in a dict with those keys"
            )
        else:
            self._run_body(sample, forced, destination)

    def record(
        self, *inputs: Any, generator: torch.Generator | None = None, layout: str | None = None, **data: Any
    ) -> tuple[Any, Record]:
        """As `Transform.record`, with the targets by name too."""
        return super().record(*_one_sample(inputs, data), generator=generator, layout=layout)

    def replay(self, params: dict[str, Any], *inputs: Any, layout: str | None = None, **data: Any) -> Any:
        """As `Transform.replay`, with the targets by name too."""
        return super().replay(params, *_one_sample(inputs, data), layout=layout)

    def extra_repr(self) -> str:
        defaults = inspect.signature(Compose.__init__).parameters
        given = {name: getattr(self, name) for name in list(defaults)[2:]}
        shown = (name for name, value in given.items() if value not in ({}, defaults[name].default))
        return ", ".join(f"{name}={given[name]!r}" for name in shown)


def _as_given(sample: NamedSample) -> Data:
    """The result of a call whose steps were skipped. PIL images become arrays all the same."""
    names = [name for name in sample.kinds if isinstance(sample.data[name], PIL.Image.Image)]
    arrays = sample.result() if names else {}
    return sample.data | {name: arrays[name] for name in names}


def _one_sample(inputs: tuple[Any, ...], data: Data) -> tuple[Any, ...]:
    if inputs and data:
        raise TypeError(f"give all targets by name, as in step(image=image, mask=mask); got {list(data)} only")
    return inputs or (data,)


def _is_by_names(value: Any) -> bool:
    return isinstance(value, Mapping) and ("image" in value or "images" in value)


def _has_marks(sample: Sample) -> bool:
    """Whether it says by types what its parts are, as torchvision's samples do."""
    return any(role_of(leaf) in ANNOTATIONS for leaf in sample.leaves)
