"""What transforms and containers share: a call by names, the chance `p`, and a warning for unknown arguments."""

import functools
import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import PIL.Image
import torch
from torch.compiler import is_dynamo_compiling

from ..core import arguments
from ..core.annotations import Mask
from ..engine.border import tagged
from ..engine.destinations import Destination
from ..engine.tagged import TaggedArray
from ..functional.conversion import as_array
from ..pipeline import draws
from ..pipeline.base import Transform, drawn
from ..pipeline.overrides import is_built_in
from ..pipeline.sample import Params, Sample
from ..pipeline.segments import result_of_call, run_own
from .arguments import choice, unsupported
from .seeding import Stream
from .targets import ROLES, VOLUMES, Data, NamedSample, Rules

_RESERVED = frozenset({*ROLES, *VOLUMES, "force_apply", "generator", "layout"})


def _ignoring_unknown(init: Callable[..., None]) -> Callable[..., None]:
    """albumentations only warns about a keyword that it does not know, such as `always_apply`, unless `strict`."""
    known = frozenset(inspect.signature(init).parameters)

    @functools.wraps(init)
    def tolerant(self: "Step", *args: Any, **kwargs: Any) -> None:
        unknown = [name for name in kwargs if name not in known and name != "strict"]
        if unknown:
            message = f"{type(self).__name__} has no argument {', '.join(map(repr, unknown))}"
            if kwargs.get("strict"):
                raise ValueError(message)
            advice = "; p=1 applies a step always" if "always_apply" in unknown else ""
            warnings.warn(f"{message}, which is ignored{advice}", stacklevel=2)
        init(self, *args, **{name: value for name, value in kwargs.items() if name in known})
        if unknown:
            self.invalid_args = unknown

    return tolerant


def as_arrays(sample: Sample) -> None:
    """albumentations works on arrays, so a PIL image becomes one. A file that is not decoded yet stays so."""
    for place, leaf in enumerate(sample.leaves):
        if type(leaf) is TaggedArray:
            is_pil = leaf.container.mode is not None
        else:
            is_pil = isinstance(leaf.data if isinstance(leaf, Mask) else leaf, PIL.Image.Image)
        if is_pil:
            sample.leaves[place] = as_array(tagged(leaf))


class Step(Transform):
    """Called with names, it gives a dict, as in albumentations. Called with a sample, it is like any transform."""

    p: float
    invalid_args: Sequence[str] = ()
    _stream: Stream | None = None
    _additional_targets: Mapping[str, str] = {}

    # In albumentations a step is no Module, so a subclass may keep other steps under any name, such as `transform`,
    # and may do so before it calls `super().__init__`.
    __setattr__ = object.__setattr__  # type: ignore[assignment]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "__init__" in vars(cls) and all(map(is_built_in, cls.__mro__)):
            setattr(cls, "__init__", _ignoring_unknown(cls.__init__))  # noqa: B010
        if "InitSchema" in vars(cls):
            warnings.warn(f"{cls.__name__}.InitSchema is ignored: check the arguments in __init__", stacklevel=2)

    def __call__(self, *inputs: Any, **data: Any) -> Any:
        if is_dynamo_compiling() and (not inputs or self._stream is not None):  # torch.compile cannot follow these
            from ..engine.torch_ops.compiling import outside_the_graph

            return outside_the_graph(Step.__call__, (self, *inputs), data)
        if self._stream is not None and draws.state.generator is None:
            with self._drawing():
                return Step.__call__(self, *inputs, **data)
        if not inputs and (result := self._of_lone_image(data)) is not NotImplemented:
            data["image"] = result
            return data
        return super().__call__(*inputs, **data)

    def _drawing(self) -> AbstractContextManager[None]:
        """A call's `generator` wins over the seed."""
        if self._stream is None or draws.state.generator is not None:
            return nullcontext()
        return draws.drawing_from(self._stream.generator())

    def set_random_seed(self, seed: int | None) -> None:
        """Start a stream of draws of its own. With None, or within a container, it draws as the rest does."""
        self.seed = None if seed is None else arguments.integer("seed", seed, 0, 1 << 128)
        self._stream = None if self.seed is None else Stream(self.seed)

    def _for_lone_images(self) -> Any:
        """The step whose programs serve a call that has no target but `image`."""
        return self

    def _of_lone_image(self, data: Data) -> Any:
        """The result for such a call, if one program does all the work."""
        if len(data) > 1 and len(_RESERVED.intersection(data)) > 1:
            return NotImplemented
        runner, image = self._for_lone_images(), data.get("image")
        known = getattr(runner, "_segments", None)
        if known is None or len(known.parts) != 1 or getattr(image, "ndim", 2) > 3:
            return NotImplemented
        if len(data) > 1 and not data.keys().isdisjoint(self._rules().additional_targets):
            return NotImplemented
        return result_of_call(runner, image)

    def forward(
        self,
        *inputs: Any,
        generator: torch.Generator | None = None,
        layout: str | None = None,
        force_apply: bool = False,
        **data: Any,
    ) -> Any:
        """Transform the targets among `data`, or else the sample. `force_apply` runs the step whatever its `p`."""
        if inputs:
            if data or force_apply:
                raise TypeError(f"give all targets by name, as in step(image=image, mask=mask); got {list(data)} only")
            return super().forward(*inputs, generator=generator, layout=layout)
        sample = NamedSample(data, self._rules(), layout or self.layout, self.device)
        if generator is None:
            return self._result_for(sample, arguments.flag("force_apply", force_apply))
        with draws.drawing_from(generator):
            return self._result_for(sample, arguments.flag("force_apply", force_apply))

    def _result_for(self, sample: NamedSample, forced: bool) -> Data:
        self._run(sample, True) if forced and self.p < 1 else run_own(self, sample, Destination())
        return sample.result()

    def _rules(self) -> Rules:
        return Rules(additional_targets=self._additional_targets, is_check_shapes=False, step=self)

    def add_targets(self, additional_targets: Mapping[str, str] | None) -> None:
        """Treat further names as targets of a usual kind, as in `{"depth": "mask"}`."""
        if additional_targets is not None and not isinstance(additional_targets, Mapping):
            raise TypeError(f"additional_targets must be a dict or None, got {additional_targets!r:.60}")
        for name, kind in (additional_targets or {}).items():
            if isinstance(kind, str) and kind in VOLUMES:
                raise unsupported(f"volumes, and got the additional target {name!r}")
            choice(f"the kind of the additional target {name!r}", kind, ROLES)
            if self._additional_targets.get(name, kind) != kind:
                raise ValueError(f"the target {name!r} is a {self._additional_targets[name]} already, got {kind!r}")
            self._additional_targets = {**self._additional_targets, name: kind}

    def _run(self, sample: Sample, forced: bool = False) -> None:
        raise NotImplementedError

    def _chance_to_run(self) -> float:
        return self.p

    def _applies(self, forced: bool) -> bool:
        return self.p > 0 and (forced or self.p >= 1 or draws.chance(self.p))

    def _params_if_applied(self, sample: Sample, inputs: list[Any], forced: bool) -> Params | None:
        """As `_params`. The chance is drawn apart from the rest, which a program may have to call out for."""

        def draw() -> Params | None:
            return drawn(self, sample, inputs) if self._applies(forced) else None

        return draw() if sample.listener is None else sample.listener.params(self, draw)
