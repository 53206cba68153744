"""`ReplayCompose`: a pipeline that can do the same again to other targets."""

from collections.abc import Mapping
from typing import Any

import torch

from ..engine.destinations import Destination
from ..pipeline import draws
from ..pipeline.base import Transform
from ..pipeline.recording import Player, Recorder
from ..pipeline.sample import Params, Sample, step_name
from .compose import Compose
from .containers import Steps
from .noting import Noting, heard_by
from .params import BboxParams, KeypointParams
from .targets import Data, NamedSample


def _described(step: Any, drawn: dict[int, Params]) -> Data:
    """A step as albumentations describes it: its arguments, whether it has run, and with which params."""
    node: Data = {"__class_fullname__": step_name(step), "params": drawn.get(id(step)), "applied": id(step) in drawn}
    if hasattr(step, "transforms"):
        node["transforms"] = inner = [_described(each, drawn) for each in step.transforms]
        return node | {"applied": any(each["applied"] for each in inner)}
    return node | step._arguments_of(step) if isinstance(step, Transform) and step._lazy else node


class ReplayCompose(Compose):
    """A `Compose` whose result also holds, under `save_key`, what `ReplayCompose.replay` needs to repeat the call.

    >>> pipeline, image = A.ReplayCompose([A.RandomCrop(2, 2)]), np.arange(64, dtype=np.uint8).reshape(8, 8)
    >>> first = pipeline(image=image)
    >>> bool((A.ReplayCompose.replay(first["replay"], image=image)["image"] == first["image"]).all())
    True
    """

    def __init__(
        self,
        transforms: Steps,
        bbox_params: BboxParams | dict[str, Any] | None = None,
        keypoint_params: KeypointParams | dict[str, Any] | None = None,
        additional_targets: Mapping[str, str] | None = None,
        p: float = 1.0,
        is_check_shapes: bool = True,
        save_key: str = "replay",
    ) -> None:
        super().__init__(transforms, bbox_params, keypoint_params, additional_targets, p, is_check_shapes)
        if not isinstance(save_key, str) or save_key == "params":
            raise ValueError(f"save_key must be a string other than 'params', got {save_key!r}")
        self.save_key = save_key

    def _nested(self) -> Any:
        return self

    def _only_runs_steps(self) -> bool:
        return False

    def _run_body(self, sample: Sample, forced: bool, destination: Destination | None) -> bool:
        if not isinstance(sample, NamedSample) or sample.listener is not None:  # such as `explain`, or a replay
            return super()._run_body(sample, forced, destination)
        noting = Noting(recorder := Recorder())
        with heard_by(noting, sample):
            has_run = super()._run_body(sample, forced, destination)
        description = _described(self, {id(step): params for step, params in noting.applied})
        sample.data[self.save_key] = description | {"pipeline": self, "record": recorder.finished()}
        return has_run

    @staticmethod
    def replay(saved_augmentations: Data, **data: Any) -> Data:  # type: ignore[override]
        """Do to these targets what the call that gave `saved_augmentations` did."""
        pipeline = saved_augmentations.get("pipeline") if isinstance(saved_augmentations, dict) else None
        if not isinstance(pipeline, ReplayCompose):
            raise ValueError(f"replay needs what a ReplayCompose of pixmill has saved, got {saved_augmentations!r:.60}")
        player, sample = (
            Player(saved_augmentations["record"]),
            NamedSample(data, pipeline._rules(), None, pipeline.device),
        )
        with draws.drawing_from(torch.Generator()), player.naming_its_entry(), heard_by(player, sample):
            result = pipeline._result_for(sample, False)
        player.check_finished()
        return result | {pipeline.save_key: saved_augmentations}
