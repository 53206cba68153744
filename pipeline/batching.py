"""Running a pipeline on each sample of a batch, with the results written straight into stacks."""

import itertools
import operator
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch

from ..core.interception import has_derivative, has_tangents, needs_torch, unmarked
from ..core.pixels import Memory
from ..core.roles import OTHER, PICTURES, PLAIN, RASTERS, ROLE_OF_TYPE
from ..engine.border import role_of, tag, tagged
from ..engine.gpu import queue
from ..engine.placement import placed, placed_together, stays
from ..engine.primitives.batches import entry_of
from ..engine.program.images import can_be_traced, form_of_image
from ..engine.program.stand_ins import MEMORY_NUMBERS, ORIGIN, STRIDES, numbers_of
from ..engine.stacks import Stacks
from ..engine.tagged import TaggedArray
from ..engine.torch_ops.running import check_derivatives, marked
from ..engine.user_kernels import has_kernels
from . import draws
from .sample import Sample, listened, name_of
from .segments import Segment, known_parts, run_pipeline, why_untraceable
from .steps import is_called_as_usual
from .traced_sample import Settings

_TENSOR_FACTS = type, operator.attrgetter("dtype"), torch.Tensor.get_device
_pack_three = struct.Struct("=3q").pack


class Entries(Sequence[Any]):
    """Those of a stacked batch along its first axis, as views of its own class. Each is made when it is asked for."""

    def __init__(self, stacked: Any, container: Any) -> None:
        self.stacked, self.container, self.entries = stacked, container, None
        if isinstance(stacked, torch.Tensor) and needs_torch(stacked):
            # Each entry that was indexed by itself would get a gradient of the whole batch's size.
            self.entries = unmarked(stacked).unbind()

    def __len__(self) -> int:
        return len(self.stacked)

    def __getitem__(self, index: Any) -> Any:
        if self.entries is not None:
            return marked(self.entries[index], self.container)
        if not isinstance(self.stacked, torch.Tensor):
            return self.stacked[index]
        return self.container.finished(self.stacked.as_subclass(torch.Tensor)[index])


def may_be_changed(leaf: Any) -> bool:
    """Whether a step might change the leaf, or object to it."""
    role = ROLE_OF_TYPE[type(leaf)]
    return role is not OTHER and (role is not PLAIN or leaf.ndim >= 2)


def _tagged_alike(images: Sequence[Any]) -> list[TaggedArray] | None:
    """None unless one program can take them all."""
    if not all(ROLE_OF_TYPE[kind] in PICTURES for kind in set(map(type, images))):
        return None
    try:
        all_tagged = list(map(tag, images))
    except (RuntimeError, TypeError, ValueError):  # the step that takes it will say what is wrong
        return None
    alike = len(set(map(form_of_image, all_tagged))) == 1
    return all_tagged if alike and not any(map(why_untraceable, all_tagged)) else None


def _numbers_of_tensors(tensors: Sequence[Any], first: TaggedArray) -> np.ndarray | None:
    """The `numbers_of` each, if all are CHW tensors like the first. It takes a third of the time of opening them."""
    memory, container, count = first.pixels, first.container, len(tensors)
    if container.tensors is None or container.like is not None or container.layout.letters != "CHW":
        return None
    try:
        with torch._C.DisableTorchFunctionSubclass():
            if any(len(set(map(get, tensors))) > 1 for get in _TENSOR_FACTS):
                return None
            if memory.dtype.is_float and (
                has_tangents() or any(each.requires_grad or each.is_neg() for each in tensors)
            ):
                return None
            origins = np.fromiter(map(torch.Tensor.data_ptr, tensors), np.int64, count)
            shapes, strides = (
                np.frombuffer(b"".join(itertools.starmap(_pack_three, map(get, tensors))), np.int64).reshape(-1, 3)
                for get in (operator.attrgetter("shape"), torch.Tensor.stride)
            )
    except (RuntimeError, struct.error):  # one is sparse, or of another rank
        return None
    if not (origins.all() and shapes.all() and (shapes[:, 0] == memory.channels).all()):
        return None
    numbers = np.zeros((count, MEMORY_NUMBERS), np.int64)
    numbers[:, :2], numbers[:, ORIGIN], numbers[:, STRIDES] = shapes[:, 1:], origins, strides * memory.dtype.itemsize
    return numbers


def _stacked_entries(images: Entries, container: Any, device: str | None) -> tuple[np.ndarray, Callable[[int], Any]]:
    """The `numbers_of` each entry once the batch is on `device`, and a function that tags one."""
    whole = tag(images.stacked)
    memory: Memory = placed(whole, device).pixels

    def entry(index: int) -> Any:
        return tag(images[index]) if memory is whole.pixels else TaggedArray(entry_of(memory, index), container)

    assert memory.image_offsets is not None
    first = entry(0)
    numbers = np.tile(numbers_of(first.pixels), (len(images), 1))
    numbers[:, ORIGIN] += memory.image_offsets.values.reshape(len(images), -1)[:, 0]
    return numbers, lambda index: entry(index) if index else first  # its table of offsets serves all


def _whole_segment(pipeline: Any, samples: int) -> tuple[Segment, str | None] | None:
    """The one segment that does all of the pipeline's work on lone images, and the device that it asks for."""
    if not is_called_as_usual(pipeline) or pipeline.layout is not None:
        return None
    pipeline = pipeline._for_lone_images() if hasattr(pipeline, "_for_lone_images") else pipeline
    parts = known_parts(pipeline, listened.listener, samples)
    if len(parts) != 1 or not isinstance(segment := parts[0], Segment):
        return None
    return segment, segment.device or pipeline.device


def chains_through(pipeline: Any, images: Sequence[Any]) -> list[TaggedArray] | None:
    """As `images_through`, for tensors that need gradients. The program only draws, and hands their chains back."""
    if listened.listener is not None or not all(type(each) is torch.Tensor and has_derivative(each) for each in images):
        return None
    whole = _whole_segment(pipeline, len(images))
    if whole is None or whole[1] is not None or has_kernels(torch.Tensor):
        return None
    try:
        all_tagged = list(map(tag, images))
    except (RuntimeError, TypeError, ValueError):  # the step that takes it will say what is wrong
        return None
    if not all(map(can_be_traced, all_tagged)):
        return None
    given, results = (None, Settings(None, None), None, draws.current_generator()), []
    for image in all_tagged:
        results += whole[0].programs.run([image], *given)[0]
        check_derivatives(results[-1].pixels, lambda: name_of(pipeline))
    return results


def images_through(pipeline: Any, images: Sequence[Any], device: str | None, stacks: Stacks) -> list[Any] | None:
    """Each image's result from one run of one program. None, with nothing drawn, if there is no such program."""
    if (whole := _whole_segment(pipeline, len(images))) is None:
        return None
    found = _tagged_alike([images[0]])
    if found is None:
        return None
    device, programs, first = whole[1] or device, whole[0].programs, found[0]
    given: tuple[Any, ...] = stacks, Settings(None, device), draws.current_generator()
    with queue.batching():
        if isinstance(images, Entries):
            results = programs.run_described(*_stacked_entries(images, first.container, device), *given)
        elif stays(first, device) and (numbers := _numbers_of_tensors(images, first)) is not None:
            results = programs.run_described(numbers, lambda index: tag(images[index]), *given)
        elif found := _tagged_alike(images):
            results = programs.run_each(found if device is None else placed_together(found, device), *given)
        else:
            return None
        stacks.finish()
    return results


def upload(samples: Sequence[Sample], device: Any) -> None:
    """Move the images and masks of all samples in one copy."""
    places = [(sample, i) for sample in samples for i in sample.candidates() if role_of(sample.leaves[i]) in RASTERS]
    leaves = ((sample.leaves[i], sample.layout) for sample, i in places)
    images = [tagged(leaf, layout if role_of(leaf) in PICTURES else None) for leaf, layout in leaves]
    for (sample, i), image in zip(places, placed_together(images, device), strict=True):
        sample.leaves[i] = image


def samples_through(pipeline: Any, samples: Iterable[Sample], stacks: Stacks) -> list[Sample]:
    """Each sample after the pipeline. An image that has been written to a stack is that `Stack` in it."""
    results = []
    with queue.batching():
        for index, sample in enumerate(samples):
            if sample.listener is not None:
                sample.listener.begin_entry(sample)
            stacks.begin(index)
            run_pipeline(pipeline, sample, stacks)
            sample.own_leaves()
            results.append(sample)
        stacks.finish()
    return results
