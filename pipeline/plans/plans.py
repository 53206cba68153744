"""Plans: a pipeline worked out once for inputs of one shape, dtype and layout."""

import contextlib
import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import PIL.Image
import torch
from numpy import ndarray
from torch.autograd.graph import increment_version
from torch.compiler import is_dynamo_compiling

from ...core.arguments import check_pipeline
from ...core.errors import InvalidArgument, NoTorchForm
from ...core.interception import is_intercepted
from ...core.spec import Spec
from ...engine.border import memory_of
from ...engine.gpu.handover import working_on
from ..base import Transform
from ..sample import name_of
from ..structure import assembled, flattened
from .calls import Call
from .choice import own_copy, way_for
from .slots import Slot, check_apart
from .ways import Live, Way

CONVERTERS: list[Callable[[Any, Spec], Any]] = []
"""From `interop`: each turns the objects of another library into a step of ours, and passes all else on."""


def _checked_specs(spec: Any, pipeline: Any) -> tuple[Spec, ...]:
    specs = tuple(spec) if isinstance(spec, (list, tuple)) else (spec,)
    if not specs or not all(isinstance(each, Spec) for each in specs):
        raise TypeError(f"spec must be a pixmill.Spec, or a sequence with one for each input; got {spec!r:.200}")
    for each in specs:
        if None in each.shape:
            raise InvalidArgument(f"a plan needs every length: expected a shape of integers, got {each.shape}")
        if each.device != specs[0].device:
            raise InvalidArgument(f"inputs must be on one device: expected {specs[0].device!r}, got {each.device!r}")
    own, given = pipeline.layout if isinstance(pipeline, Transform) else None, specs[0].layout
    if own is not None and given is not None and not given.endswith(own):
        raise InvalidArgument(f"{name_of(pipeline)} has a layout of its own: expected {own!r} in spec, got {given!r}")
    return specs


def _library_of(spec: Spec) -> type:
    return torch.Tensor if isinstance(spec.dtype, torch.dtype) or spec.device != "cpu" else ndarray


def _kind_of(value: Any) -> Any:
    """All that a pipeline can tell inputs of one spec apart by: a class, or the mode of a PIL image."""
    if isinstance(value, torch.Tensor):
        return torch.Tensor if type(value) is torch.nn.Parameter else type(value)
    return ndarray if isinstance(value, ndarray) else value.mode


def _agree(one: Spec, other: Spec) -> bool:
    """Whether they are equal, where a layout of None, as a function's own arrays have, fits any."""
    layouts_agree = one.layout == other.layout or None in (one.layout, other.layout)
    return layouts_agree and (one.shape, one._item, one.device) == (other.shape, other._item, other.device)


def _address_of_pil(slot: Slot, image: PIL.Image.Image) -> int:
    """Check a PIL input, and give the address of its first row, which shows whether it overlaps an output."""
    memory = memory_of(image, None)
    layout = memory.container.layout
    slot.check_form(layout.shape_of(memory), memory.dtype)
    if slot.spec.layout not in (None, layout.letters):
        raise slot.misfit(f"layout {slot.spec.layout!r}", f"a PIL image, which is {layout.letters!r}")
    return ctypes.c_size_t.from_address(memory.row_table).value if memory.row_table and slot.size else memory.origin


class Plan:
    """What `pixmill.plan` gives. Any number of threads may submit at once.

    >>> pixmill.plan(T.Resize((4, 6)), pixmill.Spec((3, 8, 12), torch.uint8, "CHW"))
    Plan(Resize, uint8 (3, 8, 12) -> uint8 (3, 4, 6))
    """

    input_spec: Any
    """The spec, or the tuple of them, that the plan was made for."""
    output_spec: Any
    """The result's `Spec`. Several results have one each, in the tuple, list or dict that the pipeline gives."""
    live_steps: tuple[str, ...]
    """The steps that run afresh on each submit, such as random ones. Empty if only kernels run."""

    def __init__(self, pipeline: Callable[..., Any], spec: Spec | Sequence[Spec]) -> None:
        check_pipeline(pipeline)
        specs = _checked_specs(spec, pipeline)
        for convert in CONVERTERS:
            pipeline = convert(pipeline, specs[0])
        if hasattr(pipeline, "_check_plannable"):
            pipeline._check_plannable(specs)
        self._pipeline, self._several = own_copy(pipeline), not isinstance(spec, Spec)
        names = [f"x[{i}]" for i in range(len(specs))] if self._several else ["x"]
        self._slots = [Slot(name, each, written=False) for name, each in zip(names, specs, strict=True)]
        kinds = tuple(map(_library_of, specs))
        self._gpu = self._slots[0].gpu
        with contextlib.nullcontext() if self._gpu is None else working_on(self._gpu):
            self._first = first = way_for(self._pipeline, self._slots, kinds)
        self._ways: dict[tuple[Any, ...], Way] = {kinds: first}
        self._quick: dict[type, Any] = {}
        """For a plan of one input and one output: the way for each class of input, if it has a `run_one`."""
        self.input_spec = specs if self._several else spec
        self.output_spec, self.live_steps = assembled(first.structure, iter(first.specs)), first.live_steps
        # A spec does not say whether tensors or arrays will come. If one does not work, its submit says why.
        is_quick = self._gpu is None and (first.has_run_one or not first.live_steps)
        for library in (torch.Tensor, ndarray) if is_quick else ():
            if library is torch.Tensor or all(slot.numpy is not None for slot in self._slots):
                with contextlib.suppress(Exception):
                    self._way_for((library,) * len(specs))

    def _way_for(self, kinds: tuple[Any, ...]) -> Way:
        way, first = self._ways.get(kinds), self._first
        if way is None and any(isinstance(kind, str) for kind in kinds):
            # Pillow may put each row anywhere, and the mode changes what steps do.
            call = Call(self._pipeline, in_a_sample=isinstance(self._pipeline, Transform))
            way = Live(first, (*first.live_steps, "a PIL image as the input"), call)
        elif way is None:
            way = way_for(self._pipeline, self._slots, kinds)
            if way.structure != first.structure or not all(map(_agree, way.specs, first.specs)):
                planned, given = (", ".join(kind.__name__ for kind in each) for each in (next(iter(self._ways)), kinds))
                raise InvalidArgument(
                    f"x does not fit the plan: expected the result {first.specs}, as from a plain {planned}, "
                    f"got {way.specs} from a {given}"
                )
        self._ways[kinds] = way
        if not self._several and way.has_run_one:
            self._quick[kinds[0]] = way
        return way

    def submit(self, x: Any, out: Any = None, stream: Any = None) -> Any:
        """Run on `x`, or on a tuple of inputs, and give the result: in `out` if that is given, else in new memory.

        `x` and `out` are tensors or NumPy arrays, contiguous and as the specs say. A plan on a GPU queues its work on
        `stream`, a `torch.cuda.Stream`, or else on torch's current one.

        >>> flip = pixmill.plan(F.horizontal_flip, pixmill.Spec((1, 3), np.uint8, "HW"))
        >>> out = np.empty(flip.output_spec.shape, flip.output_spec.dtype)
        >>> flip.submit(np.array([[1, 2, 3]], np.uint8), out=out)
        array([[3, 2, 1]], dtype=uint8)
        """
        if is_dynamo_compiling():
            from ...engine.torch_ops.compiling import outside_the_graph

            return outside_the_graph(Plan.submit, (self, x, out, stream), {})
        way = self._quick.get(type(x))
        if is_intercepted():  # a trace would allocate the result and never fill it
            raise NoTorchForm(
                "a plan runs only kernels, which torch cannot trace or transform; call its pipeline instead"
            )
        if way is None or stream is not None:
            return self._submit(x, out, stream)
        source, target = self._slots[0], way.slots[0]
        start = source.address(x)
        if out is None:
            new, place = way.allocators[0]()
            other = way.run_one(x, new, start, place)
            return new if other is None else way.finished(other, (x,), None)[0]
        place = target.address(out)
        if -target.size < place - start < source.size:
            check_apart((source, target), (start, place))
        if (other := way.run_one(x, out, start, place)) is not None:
            way.finished(other, (x,), (out,))
        if not isinstance(out, ndarray):
            increment_version(out)  # autograd must know that it has been written to
        return out

    def _submit(self, x: Any, out: Any, stream: Any) -> Any:
        """Any submit. `submit` itself does the commonest kind, since a small image would notice these calls."""
        gpu = self._first.slots[0].gpu if self._gpu is None else self._gpu
        if gpu is None and stream is not None:
            raise InvalidArgument(f"stream is for plans on a GPU: expected None, got {stream!r}")
        if gpu is None or (self._gpu is None and stream is None):
            return self._run(x, out)
        with working_on(gpu, stream):
            return self._run(x, out)

    def _run(self, x: Any, out: Any) -> Any:
        inputs = _one_for_each("x", x, len(self._slots)) if self._several else (x,)
        addresses = [
            _address_of_pil(slot, value) if isinstance(value, PIL.Image.Image) else slot.address(value)
            for slot, value in zip(self._slots, inputs, strict=True)
        ]
        kinds = tuple(map(_kind_of, inputs))
        way = self._ways.get(kinds) or self._way_for(kinds)
        if out is None:
            return assembled(way.structure, iter(way.run(inputs, None, addresses)))
        outs = (out,) if way.structure is None else _outputs_in(out, way)
        addresses += [slot.address(value) for slot, value in zip(way.slots, outs, strict=True)]
        check_apart([*self._slots, *way.slots], addresses)
        way.run(inputs, outs, addresses)
        increment_version([value for value in outs if isinstance(value, torch.Tensor)])
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        return plan, (self._pipeline, self.input_spec)

    def __repr__(self) -> str:
        given, made = (
            ", ".join(f"{slot.dtype} {slot.shape}" for slot in slots) for slots in (self._slots, self._first.slots)
        )
        live = f", live: {', '.join(self.live_steps)}" if self.live_steps else ""
        return f"Plan({name_of(self._pipeline)}, {given} -> {made}{live})"


def _one_for_each(name: str, values: Any, count: int) -> Sequence[Any]:
    if not isinstance(values, (list, tuple)) or len(values) != count:
        got = len(values) if isinstance(values, (list, tuple)) else f"a {type(values).__name__}"
        raise InvalidArgument(f"{name} does not fit the plan: expected a tuple or list of {count} arrays, got {got}")
    return values


def _outputs_in(out: Any, way: Way) -> Sequence[Any]:
    """`out` has the results' structure, or is a flat sequence."""
    leaves: list[Any] = []
    assert way.structure is not None
    if way.structure[0] is dict and isinstance(out, dict):
        if out.keys() != way.structure[1].keys():
            raise InvalidArgument(f"out does not fit the plan: expected keys {[*way.structure[1]]}, got {[*out]}")
        out = [out[key] for key in way.structure[1]]
    if isinstance(out, (list, tuple)):
        flattened(out, leaves)
    return _one_for_each("out", leaves or out, len(way.slots))


def plan(pipeline: Callable[..., Any], spec: Spec | Sequence[Spec]) -> Plan:
    """Do the checks, compiling, tables and scratch memory of a pipeline, transform or function once, for one `spec`.

    `submit` then gives what a call would, bit for bit. Random steps draw afresh each time. For a Hugging Face
    processor it gives the `pixel_values`.

    >>> pipeline = T.Compose([T.Resize(32), T.CenterCrop(24), T.ToImage(), T.ToDtype(torch.float32, scale=True)])
    >>> planned = pixmill.plan(pipeline, pixmill.Spec((60, 80, 3), np.uint8, "HWC"))
    >>> planned.output_spec
    Spec(shape=(3, 24, 24), dtype=torch.float32, layout='CHW', device='cpu')
    >>> planned.submit(np.full((60, 80, 3), 255, np.uint8), out=torch.empty(3, 24, 24)).min()
    tensor(1.)
    """
    return Plan(pipeline, spec)
