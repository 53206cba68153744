"""The transform that runs a model's graph."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import torch
from torch.fx import Proxy

from ...core.containers import ArrayContainer, tensor_container
from ...core.dtypes import DType
from ...core.errors import InvalidArgument
from ...core.layouts import layout_for
from ...core.pixels import device_of
from ...core.roles import ANNOTATIONS
from ...engine.arrays import Array, Lazy, numpy_dtype, opened, slots_of
from ...engine.border import role_of, tag, tagged
from ...engine.gpu.devices import gpu_index
from ...engine.tagged import TaggedArray
from ...engine.torch_ops.untraced import breaks_the_graph
from ...pipeline.base import Transform, as_root_of_graph, note_real_results
from ...pipeline.sample import Sample, kind_of
from ...pipeline.steps import run_step
from .letters import layout_of_results
from .nodes import Network, Node, Numbers, Runner, place_of, results_of


class Port(NamedTuple):
    """What a model declares of one of its inputs. None is whatever it leaves open."""

    name: str
    dtype: str | None
    shape: tuple[int | None, ...] | None

    def check(self, array: Array) -> None:
        shape = self.shape
        fits = shape is None or (
            len(shape) == len(array.shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
        )
        if not fits or self.dtype not in (None, array.dtype.name):
            expected = f"{self.dtype or 'any dtype'} of {'any shape' if shape is None else f'shape {shape}'}"
            raise InvalidArgument(f"input {self.name!r}: expected {expected}, got {array.dtype} of shape {array.shape}")


def step_results(node: Node, image: TaggedArray, arguments: Sequence[Any], attributes: dict[str, Any]) -> list[Any]:
    """Of a node that is one of our functions or transforms."""
    assert node.step is not None
    if isinstance(node.step, Transform):
        sample = Sample((image,), None)
        run_step(node.step, sample)
        results = [tagged(leaf) for leaf in sample.leaves]
    else:
        result = node.step(image, *arguments, **attributes)
        results = list(result) if isinstance(result, tuple) else [result]
    if len(results) != len(node.outputs) or not all(isinstance(result, TaggedArray) for result in results):
        raise TypeError(f"it must give {len(node.outputs)} image(s), got {results!r:.80}")
    return results


def _as_lazy(image: TaggedArray) -> Lazy:
    return Lazy(image.pixels, slots_of(image.container.layout))


class _OnArrays(Runner):
    def results(self, node: Node, inputs: list[Any], attributes: dict[str, Any]) -> Sequence[Any]:
        if node.step is None:
            return results_of(node, inputs, attributes)
        container = tensor_container(torch.Tensor, len(inputs[0].shape), attributes.pop("layout", None))
        image = TaggedArray(inputs[0].in_slots(slots_of(container.layout)), container)
        return list(map(_as_lazy, step_results(node, image, inputs[1:], attributes)))


def _opened(value: Any, port: Port) -> Array:
    if role_of(value) in ANNOTATIONS and not isinstance(value, torch.Tensor):
        raise TypeError(f"input {port.name!r} must be a plain array or tensor, got {kind_of(value).__name__}")
    if isinstance(value, (TaggedArray, PIL.Image.Image)):
        image = value if isinstance(value, TaggedArray) else tag(value)
        lazy = _as_lazy(image)
        is_grey_picture = image.container.mode is not None and lazy.shape[2:] == (1,) and len(port.shape or ()) != 3
        return lazy.with_axes([0, 1]) if is_grey_picture else lazy
    if isinstance(value, (int, float, list, tuple)):  # such as sizes
        is_whole = port.dtype is not None and "int" in port.dtype
        given = np.asarray(value)
        if given.dtype.kind in ("biu" if is_whole else "biuf") or not given.size:
            value = given.astype(numpy_dtype(DType(port.dtype))) if port.dtype else given
    if not isinstance(value, (np.ndarray, np.generic, torch.Tensor)):
        raise TypeError(f"input {port.name!r} must be a NumPy array or a tensor, got {value!r:.60}")
    return opened(value if isinstance(value, torch.Tensor) else np.asarray(value))


def _uncomputed(array: Array, as_tensor: bool, layout: str | None) -> TaggedArray | None:
    """`array` for the next step to fuse with, if that would find its axes where they are."""
    rank = len(array.shape)
    if not isinstance(array, Lazy) or rank < len(layout or "HW") or not (as_tensor or array.dtype.numpy):
        return None
    container = (
        tensor_container(torch.Tensor, rank, layout) if as_tensor else ArrayContainer(layout_for(rank, "HWC", layout))
    )
    image = TaggedArray(array.pixels, container)
    fits = len(array.pixels.batch) + 2 + container.layout.has_channels == rank
    return image if fits and array.slots == slots_of(container.layout) and array.pixels.source is not None else None


class OnnxPipeline(Transform):
    """What `from_onnx` gives. `nodes` lists its graph after lowering."""

    _in_python = "it runs an ONNX graph"

    def __init__(self, ports: Sequence[Port], network: Network) -> None:
        super().__init__()
        self._ports, self._network = tuple(ports), network

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self._network.nodes

    def extra_repr(self) -> str:
        return f"inputs={[port.name for port in self._ports]}, nodes={list(self.nodes)}"

    def forward(self, *inputs: Any, generator: torch.Generator | None = None, layout: str | None = None) -> Any:
        if type(inputs) is not tuple:  # as the root of torch.fx, it gets one proxy for them all
            return as_root_of_graph(self, inputs, generator, layout)
        if generator is not None or len(inputs) == 1 < len(self._ports) or any(type(each) is Proxy for each in inputs):
            return super().forward(*inputs, generator=generator, layout=layout)
        return self._results(inputs)

    @breaks_the_graph
    def _results(self, inputs: tuple[Any, ...]) -> Any:
        arrays, as_tensor = self._outputs(inputs, self.device)
        note_real_results(inputs)
        outputs = tuple(array.deliver(as_tensor) for array in arrays)
        return outputs[0] if len(outputs) == 1 else outputs

    def _run(self, sample: Sample) -> None:
        given = sample.assembled()
        several = isinstance(given, (tuple, list)) and (sample.spread or len(self._ports) > 1)
        inputs = given if several else [given]
        arrays, as_tensor = self._outputs(inputs, sample.device, sample.listener)
        if sample.layout is not None and (len(arrays) > 1 or arrays[0].shape != getattr(given, "shape", None)):
            sample.layout = None  # it described the input
        sample.spread = sample.spread and len(arrays) > 1
        if len(arrays) == 1 and (image := _uncomputed(arrays[0], as_tensor, sample.layout)):
            sample.become(image)
            return
        outputs = tuple(array.deliver(as_tensor) for array in arrays)
        sample.become(outputs[0] if len(outputs) == 1 else outputs)

    def _outputs(self, inputs: Sequence[Any], device: str | None, listener: Any = None) -> tuple[list[Array], bool]:
        """And whether the caller wants tensors."""
        if len(inputs) != len(self._ports):
            names = [port.name for port in self._ports]
            raise TypeError(f"this graph takes the {len(names)} inputs {names}, got {len(inputs)}")
        arrays = list(map(_opened, inputs, self._ports))
        for port, array in zip(self._ports, arrays, strict=True):
            port.check(array)
        if device is not None:
            arrays = [_placed(array, device) for array in arrays]
        as_tensor = bool(inputs) and issubclass(kind_of(inputs[0]), torch.Tensor)
        return self._network.run(arrays, _OnArrays(), listener), as_tensor

    def _layout_of_results(self, specs: Sequence[Any]) -> str | None:
        return layout_of_results(self._network, [spec.layout for spec in specs])

    def _check_plannable(self, specs: Sequence[Any]) -> None:
        for node in self.nodes:
            read = [each.name for each in (*node.inputs, *node.attributes.values()) if isinstance(each, Numbers)]
            if read:
                raise InvalidArgument(
                    f"this graph can be called but not planned: {place_of(node.original_type, node.name)} takes its "
                    f"{' and '.join(read)} at run time; expected constants"
                )


def _placed(array: Array, device: str) -> Array:
    holding = device_of(array.root)
    if device == "cpu" and holding is not None:
        raise ValueError(f"device='cpu' cannot run on data that is on 'cuda:{holding}'; pass tensor.cpu()")
    return array if device == "cpu" else array.on(gpu_index(device, holding))
