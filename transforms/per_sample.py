"""A separate draw for each image of a batch."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import default_collate

from ..core.annotations import Mask
from ..core.arguments import check_pipeline
from ..core.roles import BOXES, GEOMETRY, KEYPOINTS, MASK, PICTURES, PLAIN, RASTERS, ROLE_OF_TYPE
from ..core.shared_memory import begin_batch
from ..core.views import GROUPS
from ..engine.border import tagged, untag
from ..engine.stacks import Stack, Stacks, stacked
from ..pipeline import other_samples
from ..pipeline.base import Transform
from ..pipeline.batching import Entries, chains_through, images_through, may_be_changed, samples_through, upload
from ..pipeline.sample import Sample, role_of
from ..pipeline.steps import OWN_PROGRAMS
from ..pipeline.structure import assembled, columns_of, flattened

Batch = tuple[Any, str | None]
"""With its layout, if that is not the usual one."""


def _is_list_of_samples(sample: Sample) -> bool:
    """As opposed to one sample of stacked leaves, such as `[images, labels]`."""
    if sample.spread or sample.structure is None or sample.structure[0] not in (list, tuple, *GROUPS):
        return False
    items = sample.structure[1]
    if all(item is not None for item in items):
        return True
    leaves = sample.leaves
    if any(items) or not all(ROLE_OF_TYPE[kind] in PICTURES for kind in set(map(type, leaves))):
        return False
    with torch._C.DisableTorchFunctionSubclass():
        ranks = {getattr(leaf, "ndim", 3) for leaf in leaves}
    return len(ranks) == 1 or ranks == {2, 3}


def _entries(leaf: Any, layout: str | None) -> tuple[Sequence[Any], str | None]:
    """The leaf's entries along its first axis, as views of its own class, and their layout if one was given."""
    if role_of(leaf) in (BOXES, KEYPOINTS):
        raise TypeError("PerSample cannot tell which image of a stacked batch a box or keypoint is on; pass a list")
    image = tagged(leaf, layout if role_of(leaf) in PICTURES else None)
    if image.layout[0] in ("HW" if role_of(leaf) is MASK else "CHW"):
        raise ValueError(
            f"PerSample needs a batch, or a list of images; got one image of shape {image.shape} ({image.layout})"
        )
    if isinstance(leaf, Mask):
        return [leaf._replace(data=entry, layout=leaf.layout and leaf.layout[1:]) for entry in leaf.data], None
    inner = image.layout[1:] if layout and role_of(leaf) in PICTURES else None
    return Entries(leaf, image.container), inner


def _collated(column: Sequence[Any], ragged: bool) -> Any:
    values = [untag(leaf) for leaf in column]
    numbers = isinstance(values[0], (int, float, np.number))
    if not numbers and (ragged or role_of(values[0]) is not PLAIN):
        return values
    try:
        return default_collate(values)
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        forms = dict.fromkeys(f"{type(value).__name__} {tuple(getattr(value, 'shape', ()))}" for value in values)
        if isinstance(error, RuntimeError) and len(forms) == 1:  # such as a lack of shared memory
            raise
        raise (TypeError if isinstance(error, TypeError) else ValueError)(
            f"PerSample stacks each entry of the samples, which needs numbers or arrays of one shape; got "
            f"{', '.join(list(forms)[:4])}. Collate(pipeline, stack=False) gives lists"
        ) from error


def _further_views(sample: Sample, image: int) -> list[int]:
    """The plain results of the image's rank. From one image, as a user's function makes them, they are images too."""
    rank = len(tagged(sample.leaves[image], sample.layout).shape)
    return [i for i, leaf in enumerate(sample.leaves) if role_of(leaf) is PLAIN and len(leaf.shape) == rank]


def _is_ragged(sample: Sample) -> bool:
    return any(role_of(leaf) in (BOXES, KEYPOINTS) for leaf in sample.leaves)


def _gathered(samples: Sequence[Sample], plain: bool) -> Batch:
    """Each leaf stacked across the samples."""
    first = samples[0]
    for index, other in enumerate(samples):
        if other.structure != first.structure:
            raise ValueError(f"samples must have one structure to be stacked, and sample {index} differs from 0")
    columns = columns_of([sample.structure for sample in samples], [sample.leaves for sample in samples])
    first.leaves = [leaf.image(0) if type(leaf) is Stack else leaf for leaf in first.leaves]
    ragged = _is_ragged(first)
    rasters = {i for i in first.candidates() if role_of(first.leaves[i]) in (PICTURES if ragged else RASTERS)}
    pictures = [i for i in rasters if role_of(first.leaves[i]) in PICTURES]
    if pictures and not plain:
        rasters.update(_further_views(first, min(pictures)))

    def tag(leaf: Any) -> Any:
        return tagged(leaf, first.layout if role_of(leaf) in PICTURES else None)

    leaves = (
        stacked(column, tag, plain) if i in rasters or Stack in map(type, column) else _collated(column, ragged)
        for i, column in enumerate(columns)
    )
    return assembled(first.structure, leaves), first.layout and "N" + first.layout


class PerSample(Transform):
    """Run `pipeline` with a draw of its own for each image, or each clip, and give one stacked batch.

    It takes a stacked batch, a list of images of any sizes, or, as a DataLoader's `collate_fn`, a list of samples. The
    result equals a loop over the images under the same seed, and is computed on `torch.get_num_threads()` threads.

    >>> batched = T.PerSample(T.Compose([T.RandomResizedCrop(16), T.ToImage()]))
    >>> images, labels = batched([(PIL.Image.new("RGB", (60, 40)), 3), (PIL.Image.new("RGB", (30, 50)), 7)])
    >>> images.shape, labels
    (torch.Size([2, 3, 16, 16]), tensor([3, 7]))
    """

    _in_python, _needs_real_images = OWN_PROGRAMS, True

    def __init__(self, pipeline: Callable[..., Any]) -> None:
        super().__init__()
        check_pipeline(pipeline)
        self.pipeline = pipeline

    def extra_repr(self) -> str:
        return "" if "pipeline" in self._modules else repr(self.pipeline)

    def _run(self, sample: Sample) -> None:
        sample.compute()
        if not sample.leaves:
            raise ValueError("PerSample needs at least one image, got an empty list")
        if not _is_list_of_samples(sample):
            self._run_on_stacked(sample)
            return
        run, items = (
            (self._collate, sample.assembled()) if any(sample.structure[1]) else (self._on_images, sample.leaves)
        )
        batch, sample.layout = run(items, sample.layout, self._device(sample))
        sample.become(batch)

    def _device(self, sample: Sample) -> str | None:
        return (self.pipeline.device if isinstance(self.pipeline, Transform) else None) or sample.device

    def _on_images(self, images: Sequence[Any], layout: str | None, device: str | None) -> Batch:
        batch = None if layout else self._in_one_run(images, device, plain=False)
        return self._in_turn(images, layout, device, plain=False) if batch is None else (batch, None)

    def _in_one_run(self, images: Sequence[Any], device: str | None, plain: bool) -> Any:
        results = images_through(self.pipeline, images, device, Stacks(len(images), plain, lambda container: True))
        if results is None and device is None:
            results = chains_through(self.pipeline, images)
        return results and stacked(results, tagged, plain)

    def _in_turn(self, items: Sequence[Any], layout: str | None, device: str | None, plain: bool) -> Batch:
        samples = [Sample((item,), layout, device) for item in items]
        if device not in (None, "cpu"):
            upload(samples, device)
        roles = PICTURES if _is_ragged(samples[0]) else RASTERS
        stacks = Stacks(len(samples), plain, lambda container: container.role in roles)
        stacks.ends_in_stacked = True
        with other_samples.Batch(items).offered() as batch:
            in_turn = (sample for _, sample in zip(batch, samples, strict=True))
            return _gathered(samples_through(self.pipeline, in_turn, stacks), plain)

    def _collate(self, items: Sequence[Any], layout: str | None, device: str | None) -> Batch:
        begin_batch()
        rows: list[list[Any]] = [[] for _ in items]
        structures = [flattened(item, leaves) for item, leaves in zip(items, rows, strict=True)]
        if layout is None and structures.count(structures[0]) == len(items):
            columns = columns_of(structures, rows)
            places = [i for i, column in enumerate(columns) if any(map(may_be_changed, column))]
            batch = self._in_one_run(columns[places[0]], device, plain=True) if len(places) == 1 else None
            if batch is not None:
                leaves = (batch if i in places else _collated(column, False) for i, column in enumerate(columns))
                return assembled(structures[0], leaves), None
        return self._in_turn(items, layout, device, plain=True)

    def _run_on_stacked(self, sample: Sample) -> None:
        """Images and masks are split and stacked again; labels and the like are not touched."""
        leaves = sample.leaves
        places = [i for i in sample.candidates() if role_of(leaves[i]) in GEOMETRY]
        if not places:
            sample.take(RASTERS, self)  # says what is missing
            return
        columns, layouts = zip(*(_entries(leaves[i], sample.layout) for i in places), strict=True)
        layout, device = next(filter(None, layouts), None), self._device(sample)
        if len(set(map(len, columns))) > 1 or not columns[0]:
            shapes = " and ".join(str(tuple(leaves[i].shape)) for i in places)
            raise ValueError(f"PerSample needs batches of one length, of at least one image; got shapes {shapes}")
        if sum(map(may_be_changed, leaves)) > len(places):
            # A plain array of the image's size must not be left behind.
            Sample(tuple(leaves), sample.layout).take(GEOMETRY, self)
        if len(places) == 1:
            sample.leaves[places[0]], sample.layout = self._on_images(columns[0], layout, device)
        else:
            results, sample.layout = self._in_turn(list(zip(*columns, strict=True)), layout, device, plain=False)
            for place, result in zip(places, results, strict=True):
                sample.leaves[place] = result
        sample.flatten_leaves()
