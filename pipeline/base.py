"""The base classes of transforms."""

import enum
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import torch
from torch.compiler import is_dynamo_compiling
from torch.fx import Proxy

from ..core.arguments import check_device, probability
from ..core.interception import aside, is_intercepted, why_no_draw
from ..core.layouts import check_layout
from ..core.roles import FOREIGN, GEOMETRY, PICTURES
from ..engine.border import tagged, with_keywords
from ..engine.destinations import Destination
from ..engine.evaluation import note_reading, watch
from ..engine.tagged import TaggedArray
from ..engine.torch_ops.proxies import recorded
from ..engine.torch_ops.untraced import breaks_the_graph
from ..engine.tracking import Tracked
from ..engine.user_kernels import has_kernels, passing_through
from . import draws
from .markup import pipeline_html
from .overrides import PACKAGE as PACKAGE
from .overrides import Untouched, is_built_in, remember
from .recording import Player, Record, Recorder, all_states, set_states
from .redirection import draws_redirected
from .rehearsal import rehearse
from .sample import IMAGE_TYPES, Listener, Params, Sample, TypeOrCheck, check_type, listening, role_of, step_name
from .segments import result_of_call, run_own
from .steps import Runnable, run_step
from .structure import leaves_of

HOOKS = ("check_inputs", "make_params", "transform", "_transformed_types", "_needs_transform_list")
"""What a user may replace to change what a step does to a sample."""


def set_placement(step: "Transform", layout: str | None, device: Any) -> None:
    if layout is not None:
        step.layout = check_layout(layout)
    if device is not None:
        check_device(device)
        step.device = str(device)


def note_real_results(inputs: tuple[Any, ...]) -> None:
    """A user's function that gives tagged arrays to a transform gets real pixels back, and may look at them."""
    if watch.on_read is not None and any(isinstance(leaf, TaggedArray) for leaf in leaves_of(inputs)):
        note_reading("a transform")


def _taking_placement(init: Callable[..., None]) -> Callable[..., None]:
    """`init` with the keywords `layout` and `device`, which every built-in transform has."""

    @functools.wraps(init)
    def placed(self: "Transform", *args: Any, layout: str | None = None, device: Any = None, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        set_placement(self, layout, device)

    placed.__signature__ = with_keywords(inspect.signature(init), "layout", "device")  # type: ignore[attr-defined]
    return placed


def _takes_generator(forward: Callable[..., Any]) -> bool:
    """A wrapper takes it only if it passes keywords on to a function that does."""
    own = inspect.signature(forward, follow_wrapped=False).parameters
    passes_on = any(parameter.kind is parameter.VAR_KEYWORD for parameter in own.values())
    return "generator" in (inspect.signature(forward).parameters if passes_on else own)


def _without_tensors(params: Params | None) -> Params | None:
    """A built-in step's params as a record shows them. The step takes them in this form too."""
    return params and {name: listed(value) for name, value in params.items()}


def listed(value: Any) -> Any:
    """A tensor among the params as a flat list, and anything else as it is."""
    return value.flatten().tolist() if isinstance(value, torch.Tensor) else value


def drawn(step: "Transform", sample: Sample, inputs: list[Any]) -> Params | None:
    """A built-in step's params. They are real numbers, even where torch traces or fakes the images."""
    if not is_intercepted():
        return sample.drawn_by(step, inputs)
    with aside():
        before, params = all_states(), sample.drawn_by(step, inputs)
        has_drawn, params = all_states() != before, params if step._recorded_as_state else _without_tensors(params)
        fields = {name: value.numpy() for name, value in (params or {}).items() if isinstance(value, torch.Tensor)}
    if has_drawn and (refusal := why_no_draw(step_name(step))):
        with aside():
            set_states(before)  # after a graph break, the call is made again
        raise refusal
    return params and params | {name: torch.tensor(value, device="cpu") for name, value in fields.items()}


def _forward(step: "Transform", inputs: tuple[Any, ...], generator: Any, layout: str | None) -> Any:
    return Transform.forward(step, *inputs, generator=generator, layout=layout)


def _forward_as_root(step: "Transform", first: Any, second: Any, rest: tuple[Any, ...]) -> Any:
    return Transform.forward(step, *([first] if second is None and not rest else [first, second, *rest]))


def as_root_of_graph(step: "Transform", inputs: Any, generator: Any, layout: Any) -> Proxy:
    """torch.fx makes the keywords of `forward` the graph's first two parameters, so those get the first two inputs."""
    return recorded(_forward_as_root, (step, generator, layout, inputs), {}, inputs)


class Transform(Runnable, torch.nn.Module):
    """The base of all transforms. A subclass draws in `make_params`, once for the sample, and works in `transform`.

    As in torchvision, those methods get the caller's real images, so such a step is a pass of its own.

    >>> class AddOffset(T.Transform):
    ...     def make_params(self, flat_inputs):
    ...         return {"offset": 2}
    ...     def transform(self, inpt, params):
    ...         return inpt + params["offset"]
    >>> AddOffset()({"image": torch.zeros(1, 1, 2), "label": 7})
    {'image': tensor([[[2., 2.]]]), 'label': 7}
    """

    layout: str | None = None
    device: str | None = None

    _roles: ClassVar[frozenset[str]] = PICTURES
    """What in a sample a built-in step works on."""
    _transformed_types: ClassVar[tuple[TypeOrCheck, ...]] = IMAGE_TYPES
    """The same for a user's subclass, in torchvision's terms."""
    _lazy = Untouched(*HOOKS)
    """Whether the hooks are all ours, and so take tagged arrays."""
    _recorded_as_state: ClassVar[bool] = False
    """Whether the step draws too much to list, so that a record holds the generator's state from before it."""
    _called_as_usual = Untouched("forward", "__call__")
    """Whether a call does what `_run` does, so that a container may skip it."""
    _forward_is_ours = Untouched("forward")
    _transform_is_ours = Untouched("transform")
    _selection_is_ours = Untouched("_needs_transform_list")

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        remember(cls)
        built_in = all(map(is_built_in, cls.__mro__))
        if built_in and "__init__" in vars(cls) and "device" not in inspect.signature(cls.__init__).parameters:
            # Jedi would take an assignment for every class's constructor, and show no signature.
            setattr(cls, "__init__", _taking_placement(cls.__init__))  # noqa: B010

    @_taking_placement
    def __init__(self) -> None:
        super().__init__()

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        if is_dynamo_compiling():
            return super().__call__(*inputs, **options)
        if len(inputs) == 1 and not options and (result := result_of_call(self, inputs[0])) is not NotImplemented:
            return result
        if len(inputs) == 1 and options.keys() == {"generator"} and options["generator"] and self._forward_is_ours:
            with draws.drawing_from(options["generator"]):
                if (result := result_of_call(self, inputs[0])) is not NotImplemented:
                    return result
        global_draws = "generator" not in options and draws.state.generator is None
        if global_draws or self._forward_is_ours or _takes_generator(self.forward):
            return super().__call__(*inputs, **options)
        generator = options.pop("generator", None)  # the user's `forward` knows nothing of generators
        with draws.drawing_from(draws.state.generator if generator is None else generator), draws_redirected():
            return super().__call__(*inputs, **options)

    def check_inputs(self, flat_inputs: list[Any]) -> None:
        """Raise if the sample's leaves do not suit this transform."""

    def make_params(self, flat_inputs: list[Any]) -> Params:
        """Draw what is random, given the leaves that will be transformed."""
        return {}

    def transform(self, inpt: Any, params: Params) -> Any:
        """Transform one leaf."""
        raise NotImplementedError(f"{type(self).__name__} must define transform(inpt, params)")

    def forward(self, *inputs: Any, generator: torch.Generator | None = None, layout: str | None = None) -> Any:
        """Transform an image or a sample. With `generator`, draw from that and leave torch's global one alone."""
        if is_dynamo_compiling():
            from .compiling import call_step

            return call_step(Transform.forward, self, inputs, generator, layout)
        if type(inputs) is not tuple:  # as the root of torch.fx, it gets one proxy for them all
            return as_root_of_graph(self, inputs, generator, layout)
        sample = Sample(inputs, self.layout if layout is None else check_layout(layout), self.device)
        for leaf in sample.leaves if sample.structure is not None else ():
            if isinstance(leaf, Proxy):
                return recorded(_forward, (self, inputs, generator, layout), {}, leaf)
        if type(inputs[0]) is Tracked and not sample.spread:  # in an operator's kernel, with whose work this fuses
            with draws.drawing_from(draws.state.generator if generator is None else generator):
                self._run(sample)
            return sample.assembled()
        note_real_results(inputs)
        if generator is None:
            run_own(self, sample, Destination())
        else:
            with draws.drawing_from(generator):
                run_own(self, sample, Destination())
        return sample.value()

    @breaks_the_graph
    def record(
        self, *inputs: Any, generator: torch.Generator | None = None, layout: str | None = None
    ) -> tuple[Any, Record]:
        """Transform as a call does, and also give all that was drawn, as data that JSON can hold.

        That `Record` is for `replay`, and its `invert` maps predictions from the result back to the input.

        >>> flipped, params = T.RandomHorizontalFlip(1.0).record(torch.tensor([[[1, 2]]]))
        >>> params["steps"]
        [{'step': 'RandomHorizontalFlip', 'params': {}}]
        """
        recorder = Recorder()
        with draws.drawing_from(draws.state.generator if generator is None else generator):
            return self._run_for(recorder, inputs, layout), recorder.finished()

    @breaks_the_graph
    def replay(self, params: dict[str, Any], *inputs: Any, layout: str | None = None) -> Any:
        """Transform with the draws that `record` gave. No random generator moves.

        >>> crop, image = T.RandomCrop(2), torch.rand(3, 8, 8)
        >>> first, params = crop.record(image)
        >>> torch.equal(crop.replay(params, image), first)
        True
        """
        player = Player(params)
        with draws.drawing_from(torch.Generator()), player.naming_its_entry():
            result = self._run_for(player, inputs, layout)
        player.check_finished()
        return result

    def _run_for(self, listener: Listener, inputs: tuple[Any, ...], layout: str | None) -> Any:
        with listening(listener):
            sample = Sample(inputs, self.layout if layout is None else check_layout(layout), self.device)
            if layout is not None and self._called_as_usual:  # the call's layout wins over the step's
                with listener.running(sample):
                    self._run(sample)
            else:
                run_step(self, sample)
            return sample.value()

    @classmethod
    def _arguments_of(cls, step: Any) -> dict[str, Any]:
        """What to give the constructor to get a step like `step`, which is of this class or of torchvision's."""
        return {
            name: getattr(step, name)
            for name, parameter in inspect.signature(cls.__init__).parameters.items()
            if name != "self"
            and (parameter.kind is not parameter.KEYWORD_ONLY or getattr(step, name, None) is not None)
        }

    def _draw(self, inputs: list[Any]) -> Params | None:
        """Everything that the step draws. None leaves the sample as it is."""
        return self.make_params(inputs)

    def _params(self, sample: Sample, inputs: list[Any]) -> Params | None:
        listener = sample.listener
        if not self._lazy:
            with draws_redirected(), listening(None):
                return self._draw(inputs) if listener is None else listener.params(self, lambda: self._draw(inputs))
        if listener is None:
            return drawn(self, sample, inputs)
        if self._recorded_as_state:
            return listener.params(self, lambda: drawn(self, sample, inputs))
        return listener.params(self, lambda: _without_tensors(drawn(self, sample, inputs)))

    def _run(self, sample: Sample) -> None:
        if not self._lazy:
            self._run_on_real_objects(sample)
        elif sample.alone and sample.listener is None and sample.leaves[0].container.role in self._roles:
            leaves = sample.leaves
            params = drawn(self, sample, leaves)
            if params is not None:
                leaves[0] = self.transform(leaves[0], params)
        elif sample.has_user_kernels():
            self._run_with_user_kernels(sample)
        else:
            places = sample.take(self._roles, self)
            self._transform_leaves(sample, places, self._params(sample, [sample.leaves[i] for i in places]))

    def _transform_leaves(self, sample: Sample, places: Sequence[int], params: Params | None) -> None:
        if params is not None:
            for place in places:
                sample.leaves[place] = self.transform(sample.leaves[place], params)
            sample.move_along(self, params)

    def _run_with_user_kernels(self, sample: Sample) -> None:
        """Leaves that have kernels stay real objects, so that the functions see their class."""
        leaves, candidates = sample.leaves, sample.candidates()
        places = [i for i in candidates if role_of(leaves[i]) in self._roles]
        for i in places:
            if not has_kernels(type(leaves[i])):
                leaves[i] = tagged(leaves[i], sample.layout if role_of(leaves[i]) in PICTURES else None)
        params = self._params(sample, [leaves[i] for i in places])
        places += [i for i in candidates if role_of(leaves[i]) is FOREIGN and has_kernels(type(leaves[i]))]
        with passing_through():
            self._transform_leaves(sample, places, params)

    def _run_on_real_objects(self, sample: Sample) -> None:
        sample.compute()
        self.check_inputs(sample.leaves)
        places = self._places_for_user_code(sample)
        params = self._params(sample, [sample.leaves[i] for i in places])
        with sample.foreign(self):
            self._transform_leaves(sample, places, params)
        sample.become(sample.value())  # a leaf may have become several

    def _places_for_user_code(self, sample: Sample) -> list[int]:
        if self._selection_is_ours:
            return self._places_among_real_objects(sample)
        return [place for place, needed in enumerate(self._needs_transform_list(sample.leaves)) if needed]

    def _places_among_real_objects(self, sample: Sample) -> list[int]:
        if self._transform_is_ours and type(self).transform is not Transform.transform:
            places = [i for i in sample.candidates() if role_of(sample.leaves[i]) in self._roles]
        else:
            places = sample.candidates_of_any_rank()
        return [i for i in places if check_type(sample.leaves[i], self._transformed_types)]

    def _needs_transform_list(self, flat_inputs: list[Any]) -> list[bool]:
        """Which leaves go to `transform`. Subclasses that were written against torchvision call it, or replace it."""
        places = self._places_among_real_objects(Sample((list(flat_inputs),), None))
        return [place in places for place in range(len(flat_inputs))]

    def _call_kernel(self, functional: Callable[..., Any], inpt: Any, *args: Any, **kwargs: Any) -> Any:
        """For subclasses that were written against torchvision."""
        with passing_through():
            return functional(inpt, *args, **kwargs) if role_of(inpt) in GEOMETRY or has_kernels(type(inpt)) else inpt

    def extra_repr(self) -> str:
        shown = (bool, int, float, str, tuple, list, dict, enum.Enum, torch.dtype)
        return ", ".join(
            f"{name}={value}"
            for name, value in vars(self).items()
            if name[0] != "_" and name not in ("training", "transforms") and isinstance(value, shown)
        )

    def _repr_html_(self) -> str:
        return pipeline_html(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_segments"}

    def __prepare_scriptable__(self) -> None:
        raise RuntimeError(f"pixmill's {type(self).__name__} does not support torch.jit.script; use torch.export")


remember(Transform)


class RandomlyApplied(Transform):
    """A transform that happens with probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        self.p = probability(p)

    def _chance_to_run(self) -> float:
        return self.p

    def _draw(self, inputs: list[Any]) -> Params | None:
        if draws.chance(self.p):
            return self.make_params(inputs)
        if self.p and self._lazy:
            rehearse((self,), inputs)
        return None
