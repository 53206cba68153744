"""A DataLoader's `collate_fn` that runs the pipeline, and writes its results straight into the batch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import PIL.Image
import torch
from torch.utils.data._utils.collate import collate, default_collate_fn_map

from ..core.annotations import Annotation, Mask, plain_tensor
from ..core.arguments import check_pipeline
from ..core.containers import Container, TensorContainer
from ..core.roles import OTHER, PICTURES, PLAIN
from ..core.shared_memory import begin_batch, in_worker
from ..core.views import GROUPS, Views
from ..engine.border import role_of
from ..engine.destinations import Destination
from ..engine.files.lazy_image import LazyImage
from ..engine.sending import pack_for_sending, stacked_for_sending, with_quick_numbers
from ..engine.stacks import Stack, Stacks
from ..engine.torch_ops.untraced import breaks_the_graph
from .batching import images_through, may_be_changed, samples_through
from .damage import damage_in, is_damage, nothing_left, warn_of_skipping
from .image_choice import has_size, size_of
from .other_containers import closed_like, hides_pixels, opened
from .other_samples import Batch
from .recording import all_states, set_states
from .sample import Sample
from .segments import run_pipeline
from .structure import SCALARS, assembled


def _lone_image(sample: Sample) -> int | None:
    """The place of the sample's image, if there is nothing beside it that has to move with it."""
    leaves = sample.leaves
    places = [i for i, leaf in enumerate(leaves) if may_be_changed(leaf)]
    if len(places) == 1 and role_of(leaves[places[0]]) in PICTURES:
        return places[0]
    places = [i for i in sample.candidates() if role_of(leaves[i]) is not OTHER]
    if len(places) != 1 or role_of(image := leaves[places[0]]) not in PICTURES:
        return None
    for i, leaf in enumerate(leaves):
        # It may be a mask without its mark, to which the steps must get to object.
        if i != places[0] and role_of(leaf) is PLAIN and leaf.ndim >= 2 and has_size(leaf, size_of(image, None)):
            return None
    return places[0]


def _takes_whole(step: Any, value: Any) -> bool:
    """Whether it is or holds a step that needs all of such a sample, as Mosaic and albumentations' pipelines do."""
    if hasattr(step, "_takes_whole"):
        return step._takes_whole(value)
    return any(_takes_whole(inner, value) for inner in getattr(step, "_inner_steps", tuple)())


def _are_labelled_images(samples: Sequence[Any]) -> bool:
    """Whether each is a tuple of a PIL image and as many numbers or names, which needs no search."""
    if set(map(type, samples)) != {tuple} or len(set(map(len, samples))) > 1 or not samples[0]:
        return False
    images, *labels = (set(map(type, column)) for column in zip(*samples, strict=True))
    return all(issubclass(kind, PIL.Image.Image) for kind in images) and all(kinds <= SCALARS for kinds in labels)


def _with_result(sample: Sample, place: int | None, result: Any) -> Any:
    if place is None:
        return result
    sample.leaves[place] = result
    return sample.assembled()


def _is_lazy(leaf: Any) -> bool:
    return type(leaf) is LazyImage and leaf._im is None


def _disposable(leaf: Any) -> Any:
    """A file's image keeps what is decoded of it, and the list of samples would keep a whole batch of those."""
    if isinstance(leaf, Mask):
        return leaf._replace(data=_disposable(leaf.data))
    if not _is_lazy(leaf):
        return leaf
    restore, arguments = leaf.__reduce__()  # Pillow's own `copy` would decode
    return restore(*arguments)


def _to_transform(value: Any) -> Sample:
    sample = Sample((value,), None)
    sample.leaves = list(map(_disposable, sample.leaves))
    return sample


def _stacks_plainly(container: Container) -> bool:
    """Whether the default collate would make a plain tensor of such results."""
    if container.kind not in (torch.Tensor, np.ndarray) and container.kind in default_collate_fn_map:
        return False
    return not isinstance(container, TensorContainer) or container.bare


def _stacked_column(column: Sequence[Any], *, collate_fn_map: Any = None) -> Any:
    first = column[0]
    if type(first) is Stack and all(item is first for item in column):
        return first.value()
    items = list(column)
    if Stack in map(type, items):  # the others may be arrays that no step has taken
        items = [item.value()[i] if type(item) is Stack else item for i, item in enumerate(items)]
        items = [plain_tensor(item) if isinstance(item, np.ndarray) else item for item in items]
    items = [plain_tensor(item.data) if isinstance(item, Annotation) else item for item in items]
    shapes = [tuple(np.shape(item)) for item in items]
    if odd := [index for index, shape in enumerate(shapes) if shape != shapes[0]]:
        raise ValueError(
            f"results must have one shape to be stacked, got {shapes[0]} for sample 0 and {shapes[odd[0]]} for sample "
            f"{odd[0]}; for images of several sizes or a varying number of objects, use Collate(pipeline, stack=False)"
        )
    if len(devices := {str(item.device) for item in items if isinstance(item, torch.Tensor)}) > 1:
        raise ValueError(f"results must be on one device to be stacked, got some on {' and '.join(sorted(devices))}")
    shared = stacked_for_sending(items) if in_worker() else None
    return collate(items, collate_fn_map=default_collate_fn_map) if shared is None else shared


def _collated(samples: Sequence[Any]) -> Any:
    stackable = dict.fromkeys((Stack, torch.Tensor, np.ndarray, Annotation), _stacked_column)
    return collate(samples, collate_fn_map=with_quick_numbers(default_collate_fn_map) | stackable)


def _transposed(samples: Sequence[Any]) -> Any:
    """The outermost container of the samples, with a list for each of its entries."""
    first = samples[0]
    if isinstance(first, Mapping):
        return {key: [sample[key] for sample in samples] for key in first}
    if not isinstance(first, (tuple, list)):
        return list(samples)
    if len(lengths := {len(sample) for sample in samples}) > 1:
        raise ValueError(f"all samples must have as many entries, got {min(lengths)} and {max(lengths)}")
    columns = list(map(list, zip(*samples, strict=True)))
    if type(first) in GROUPS:
        return Views(map(Views, columns))
    return type(first)(*columns) if hasattr(first, "_fields") else columns


class Collate:
    """A DataLoader's `collate_fn` that transforms: it gives what the default one would after `pipeline`.

    Each image is written straight into the batch, which in a worker is shared memory. The pipeline gets a sample's
    image alone, as a dataset's `transform` does; a sample with masks, boxes or several images goes to it whole.
    `Mosaic`, `CopyPaste` and `DetectionMixUp` take their other samples from the batch, unless they have a dataset.

    With `stack=False`, each entry of a sample becomes a list, as detection models take it, and sizes may differ.
    With `skip_damaged=True`, a sample whose file from `open_image` cannot be decoded is left out, with a warning.

    >>> dataset = [(PIL.Image.new("RGB", (60, 40)), 3), (PIL.Image.new("RGB", (30, 50)), 7)]
    >>> collate = pixmill.Collate(T.Compose([T.RandomResizedCrop(16), T.ToImage()]))
    >>> images, labels = next(iter(torch.utils.data.DataLoader(dataset, batch_size=2, collate_fn=collate)))
    >>> images.shape, labels
    (torch.Size([2, 3, 16, 16]), tensor([3, 7]))
    """

    skip_damaged = False

    def __init__(self, pipeline: Callable[..., Any], *, stack: bool = True, skip_damaged: bool = False) -> None:
        check_pipeline(pipeline)
        for name, flag in (("stack", stack), ("skip_damaged", skip_damaged)):
            if not isinstance(flag, bool):
                raise TypeError(f"{name} must be True or False, got {flag!r}")
        self.pipeline, self.stack, self.skip_damaged = pipeline, stack, skip_damaged

    def __repr__(self) -> str:
        options = ("" if self.stack else ", stack=False") + (", skip_damaged=True" if self.skip_damaged else "")
        return f"Collate({self.pipeline!r}{options})"

    @breaks_the_graph
    def __call__(self, samples: Sequence[Any]) -> Any:
        if not isinstance(samples, (list, tuple)):
            raise TypeError(
                f"Collate needs a list of samples, as from a DataLoader with a batch_size; got {type(samples).__name__}"
            )
        if not samples:
            raise ValueError("Collate needs at least one sample, got an empty list")
        make_batch = self._without_damaged if self.skip_damaged else self._batch
        if hides_pixels(samples[0]):
            return closed_like(samples[0], make_batch(list(map(opened, samples))))
        return make_batch(samples)

    def _without_damaged(self, samples: Sequence[Any]) -> Any:
        """Damage is rare, so it is looked for only after a failure. The good samples then draw as if alone."""
        states = all_states()
        try:
            return self._batch(samples)
        except OSError as failure:
            errors = list(map(damage_in, samples)) if is_damage(failure) else []
            damaged = [error for error in errors if error]
            if not damaged:
                raise
        if len(damaged) == len(samples):
            raise nothing_left(damaged[-1])
        for error in damaged:
            warn_of_skipping("a sample", error)
        set_states(states)
        return self._batch([sample for sample, error in zip(samples, errors, strict=True) if not error])

    def _batch(self, samples: Sequence[Any]) -> Any:
        begin_batch()
        if self.stack and _are_labelled_images(samples):
            images, *labels = zip(*samples, strict=True)
            return list(map(_collated, [self._written(list(images), all_images=True), *labels]))
        wholes = [Sample((sample,), None) for sample in samples]
        needs_whole = _takes_whole(self.pipeline, samples[0])
        places = [None if needs_whole else _lone_image(whole) for whole in wholes]
        inputs = [
            sample if place is None else whole.leaves[place]
            for sample, whole, place in zip(samples, wholes, places, strict=True)
        ]
        if not self.stack:
            with Batch(inputs).offered() as batch:
                return _transposed(list(map(_with_result, wholes, places, self._apart(batch))))
        results = self._written(inputs, all_images=None not in places)
        return _collated(list(map(_with_result, wholes, places, results)))

    def _written(self, inputs: list[Any], all_images: bool) -> list[Any]:
        stacks = Stacks(len(inputs), True, _stacks_plainly)
        results = images_through(self.pipeline, list(map(_disposable, inputs)), None, stacks) if all_images else None
        if results is not None:
            return results
        with Batch(inputs).offered() as batch:
            samples = samples_through(self.pipeline, map(_to_transform, batch), stacks)
        return [sample.assembled() for sample in samples]

    def _kept(self, sample: Sample) -> Sample:
        """In a worker its images stay lazy, to be written to shared memory."""
        run_pipeline(self.pipeline, sample, None if in_worker() else Destination())
        sample.own_leaves()
        return sample

    def _apart(self, inputs: Iterable[Any]) -> list[Any]:
        if not in_worker():
            return [self._kept(_to_transform(value)).value() for value in inputs]
        structures, leaves, are_images = [], [], []
        for sample in map(self._kept, map(_to_transform, inputs)):
            places = sample.candidates()
            are_images += [i in places and role_of(leaf) in PICTURES for i, leaf in enumerate(sample.leaves)]
            structures.append(sample.structure)
            leaves += sample.leaves
        del sample  # it would keep its decoded image to the end
        pack_for_sending(leaves, are_images)
        packed = iter(leaves)
        return [assembled(structure, packed) for structure in structures]
