"""Writing the results of many samples straight into stacked batches."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from ..core.containers import ArrayContainer, Container, TensorContainer, tensor_container
from ..core.dtypes import BOOL
from ..core.in_torch import IN_TORCH, InTorch
from ..core.layouts import layout_for
from ..core.mask_container import MaskContainer
from ..core.pixels import Memory, Pixels, dense_size, device_of, shape_only
from ..core.recycling import recycled
from ..core.roles import MASK
from ..core.shared_memory import SharedBlock, in_worker
from .cpu.threads import run_each
from .destinations import Destination, form_number
from .evaluation import compute_into, deliver, note_reading, room_for, unwatched, watch
from .files.encoded import encoded_source
from .files.image_file import decodings_told_to
from .gpu import handover, queue
from .primitives.batches import entry_of
from .primitives.values import cast
from .program.stand_ins import numbers_of
from .tagged import TaggedArray
from .torch_ops.together import computed_together

_WORTH_A_THREAD = 1 << 16
"""Bytes of a result. Python has to lower a smaller one for as long as it takes to compute."""


def _stacked_container(container: Container, plain: bool) -> Container:
    letters = "N" + container.layout.letters
    layout = layout_for(len(letters), letters, letters)
    if container.mode is not None and container.role is not MASK:
        raise TypeError("PIL images cannot be stacked into a batch; end the pipeline with ToImage or ToTensor")
    if plain:
        return TensorContainer(torch.Tensor, layout, False)
    if isinstance(container, MaskContainer):
        like = container.like._replace(layout=container.like.layout and letters)
        inner = ArrayContainer(layout) if container.mode else _stacked_container(container.inner, plain)
        return MaskContainer(inner, like)
    if isinstance(container, TensorContainer):
        return TensorContainer(container.kind, layout, False, container.like)
    return ArrayContainer(layout)


def _pixels_of(image: TaggedArray) -> Pixels:
    return cast(image.pixels, BOOL) if image.container.mode == "1" else image.pixels


def _room(whole: Pixels, container: Container, plain: bool, device: int | None) -> Memory:
    """A plain batch in a DataLoader's worker is on its way to another process."""
    if device is not None:
        return handover.room_on(
            device, whole, container.tensors or tensor_container(torch.Tensor, len(whole.batch) + 3)
        )
    if not (plain and in_worker() and (size := dense_size(whole))):
        return recycled(whole, container) or room_for(whole, container)
    assert isinstance(container, TensorContainer)
    tensor, twin = SharedBlock(size).views(container.layout.shape_of(whole), whole.dtype.torch)
    out = container.memory_of(twin, whole.dtype)
    out.value, out.owner = tensor, twin
    return out


def _form(pixels: Pixels, container: Container, device: int | None) -> tuple[Any, ...]:
    return pixels.dtype, container.layout.shape_of(pixels), container.layout.letters, device


class Stack:
    """A batch that is filled one image at a time. In a sample, it stands for the image that has been written to it.

    With `plain` it is a plain tensor, as from a DataLoader's default collate; else it has the results' own type.
    """

    def __init__(self, like: Pixels, container: Container, device: int | None, count: int, plain: bool) -> None:
        self.form, self.entry_container = _form(like, container, device), container
        self.container, self.whole = _stacked_container(container, plain), shape_only(like)
        self.whole.batch = (count, *like.batch)
        self.out = _room(self.whole, self.container, plain, device)
        self.step = dense_size(like)
        self._first = self.out if self.out.image_offsets is None else entry_of(self.out, 0)

    def entry(self, index: int) -> Memory:
        entry = copy.copy(self._first)
        entry.origin, entry.batch = entry.origin + index * self.step, self.whole.batch[1:]
        return entry

    def image(self, index: int) -> TaggedArray:
        return TaggedArray(self.entry(index), self.entry_container)

    def value(self) -> Any:
        stays = self.out.device is None or self.container.tensors is not None
        return self.container.wrap(self.out) if stays else deliver(self.out, self.container)


class Stacks(Destination):
    """The n-th image of each of `count` samples goes into the n-th stack, if `stacks` says so and it is like the first.

    Work on files and on large images waits for `finish` if there are threads to do it on.
    """

    shares: ClassVar[bool] = False
    usual_batch_size: ClassVar[int] = 128
    ends_in_stacked = False
    """Whether all results go to `stacked`, which can run the chains of the torch back end together."""

    def __init__(self, count: int, plain: bool, stacks: Callable[[Container], bool]) -> None:
        super().__init__()
        note_reading("PerSample")
        self.count, self.plain, self.stacks_those = count, plain, stacks
        self.index = self.column = 0
        """Of the current sample, and of its next image."""
        self._threaded = torch.get_num_threads() > 1 and watch.on_call is None
        self._stacks: dict[int, Stack] = {}
        self._targets: np.ndarray | None = None
        self._waiting: list[Callable[[], None]] = []

    def begin(self, index: int) -> None:
        self.index, self.column = index, 0

    @property
    def waits(self) -> bool:  # type: ignore[override]
        """Not for a result that is an object of its own, which is made from the finished pixels."""
        return self._threaded and self.defers_launches

    @property
    def defers_launches(self) -> bool:  # type: ignore[override]
        return not self.rooms and not self.borrows

    def _stack_for(self, column: int, like: Pixels, container: Container, device: int | None) -> Stack | None:
        if not self.stacks_those(container):
            return None
        if column not in self._stacks:
            self._stacks[column] = Stack(like, container, device, self.count, self.plain)
        stack = self._stacks[column]
        return stack if stack.form == _form(like, container, device) else None

    def expect(self, targets: np.ndarray | None) -> None:
        self._targets = targets

    def room(self, sample: int, place: int, like: Pixels, container: Container) -> Memory:
        stack = self._stack_for(self.column + place, like, container, like.device)
        if stack is None:
            return super().room(sample, place, like, container)
        entry = stack.entry(self.index + sample)
        if self._targets is not None:  # the later samples need not ask
            later = self._targets[sample + 1 :]
            later[:] = form_number(like, container), *numbers_of(entry)
            later[:, 3] += stack.step * np.arange(1, len(later) + 1)
        return entry

    def soon(self, task: Callable[[], None]) -> None:
        if self.waits:
            self._waiting.append(task)
        else:
            task()

    def result(self, sample: int, place: int) -> Any:
        return super().result(sample, place) if (sample, place) in self.rooms else self._stacks[self.column + place]

    def results(self, images: Sequence[TaggedArray | None]) -> list[Any]:
        """For a run of samples that are each one image, of which the program has written those that are None."""
        first = self.index
        if not self.rooms and images.count(None) == len(images):
            return [self._stacks[0]] * len(images)
        results = []
        for sample, image in enumerate(images):
            self.begin(first + sample)
            results.append(self.result(sample, 0) if image is None else self.taken(image))
        return results

    def described(self, place: int) -> Pixels:
        return super().described(place) if (0, place) in self.rooms else self._stacks[self.column + place].whole

    def advance(self, places: int) -> None:
        self.column += places

    def taken(self, image: TaggedArray, place: int | None = None) -> Any:
        pixels, column = _pixels_of(image), self.column + (place or 0)
        self.column += place is None
        if (device := device_of(pixels)) == IN_TORCH:
            return image if self.ends_in_stacked else image._deliver()
        stack = self._stack_for(column, pixels, image.container, device)
        if stack is None:
            return image._deliver()
        entry, file = stack.entry(self.index), encoded_source(pixels)
        if entry.device is not None:
            queue.run([(pixels, entry)]) if self.borrows else queue.run_soon((pixels, entry))
        elif self.waits and (not file.decoded if file else stack.step >= _WORTH_A_THREAD and not self.plain):
            self._waiting.append(functools.partial(_write, pixels, entry))
        elif self.index:
            with unwatched(), decodings_told_to(None):  # the first stands for all
                _write(pixels, entry)
        else:
            _write(pixels, entry)
        return stack

    def finish(self) -> None:
        waiting, self._waiting = self._waiting, []  # its tasks refer to this object, and would keep the batch alive
        run_each(waiting)


def _write(pixels: Pixels, entry: Memory) -> None:
    compute_into(pixels, entry)
    if (file := encoded_source(pixels)) and not file.shared:
        file.forget()  # its memory serves the next file


def stacked(column: Sequence[Any], tag: Callable[[Any], TaggedArray], plain: bool) -> Any:
    """The batch of one image from each sample, whether or not that is in a `Stack` already."""
    if type(column[0]) is Stack and len(set(map(id, column))) == 1:
        return column[0].value()
    images = [item.image(i) if type(item) is Stack else tag(item) for i, item in enumerate(column)]
    forms = [_form(_pixels_of(image), image.container, device_of(image.pixels)) for image in images]
    in_torch = any(form[3] == IN_TORCH for form in forms)
    for index, (dtype, shape, _, device) in enumerate(forms):
        if device != forms[0][3] and not in_torch:
            places = " and ".join(
                sorted("the CPU" if each is None else f"cuda:{each}" for each in (device, forms[0][3]))
            )
            raise ValueError(f"results must be on one device to be stacked, got some on {places}")
        if forms[index][:3] != forms[0][:3]:
            raise ValueError(
                f"results must have one shape and dtype to be stacked, got {forms[0][0]} {forms[0][1]} for sample 0 "
                f"and {dtype} {shape} for sample {index}"
            )
    if in_torch:
        container = _stacked_container(images[0].container, plain)
        return deliver(InTorch(computed_together([image.pixels for image in images])), container)
    stacks = Stacks(len(images), plain, lambda container: True)
    with queue.batching():
        for index, image in enumerate(images):
            stacks.begin(index)
            stack = stacks.taken(image)
        stacks.finish()
    return stack.value()
