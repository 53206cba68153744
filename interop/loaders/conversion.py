"""`accelerate`: copies of pipelines, datasets and loaders in which pixmill does all the work that it safely can."""

import functools
import inspect
import multiprocessing
import operator
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

import torch
from torch.utils.data import ConcatDataset, DataLoader, Dataset, IterableDataset, Subset, default_collate
from torch.utils.data.dataloader import _BaseDataLoaderIter

from ...engine.border import takes_tagged_arrays
from ...pipeline.base import Transform
from ...pipeline.collate import Collate
from ...pipeline.sample import name_of
from ...transforms.containers import Compose, Container
from ..acceleration import accelerate_pipeline, accelerated, with_steps
from ..image_files import open_image
from ..pixel_cache import PixelCache, check_cache
from ..processors.accelerated import accelerated_processor, has_more_to_gain, why_not_accelerated
from ..processors.classes import is_of_transformers, is_processor
from . import library
from .copies import attributes_of, copy_with, holder_with, why_not_copied
from .fetching import Options
from .opening import Opener
from .rows import collate_in_shared_memory
from .subclasses import Accelerated, with_options
from .tracing_ahead import trace_ahead

Data = TypeVar("Data", bound=DataLoader[Any] | Dataset[Any])
_STEPS = "torchvision.transforms.", "timm.data.", "albumentations.", "open_clip.transform"
_MOST_HELD = 64
"""A longer list or dict is searched only if its first item is a pipeline or a dataset. Most are of samples."""


def is_dataset(value: Any) -> bool:
    """One of torch's, or any other object with a length and items that keeps a pipeline in `transform`."""
    if isinstance(value, Dataset):
        return True
    has_items = hasattr(type(value), "__getitem__") and hasattr(type(value), "__len__") and not callable(value)
    return has_items and any(map(callable, getattr(value, "__dict__", {}).values()))


def loaders_in(value: Any) -> dict[str, Any]:
    """The attributes that are loaders, of a wrapper such as timm's `PrefetchLoader`."""
    own = {} if callable(value) else getattr(value, "__dict__", {})
    return {name: each for name, each in own.items() if isinstance(each, DataLoader)}


def is_data(value: Any) -> bool:
    return isinstance(value, DataLoader) or is_dataset(value) or bool(loaders_in(value))


def items_of(value: Any) -> list[Any]:
    """The value, or the items of a list, tuple or dict that may hold pipelines or datasets."""
    if type(value) not in (list, tuple, dict):
        return [value]
    items = value.values() if type(value) is dict else value
    first = next(iter(items), None)
    worth_it = len(items) <= _MOST_HELD or callable(first) or isinstance(first, Dataset)
    return list(items) if worth_it else []


def _with_items(value: Any, items: list[Any]) -> Any:
    if type(value) is dict:
        return dict(zip(value, items, strict=True))
    return type(value)(items) if type(value) in (list, tuple) else items[0]


def _is_model(value: Any) -> bool:
    """Whether it has weights, or is one of torch's own modules, such as a `Sequential`, with no transform in it."""
    if not isinstance(value, torch.nn.Module):
        return False
    steps = (isinstance(each, Transform) or type(each).__module__.startswith(_STEPS) for each in value.modules())
    return next(value.parameters(), None) is not None or (
        type(value).__module__.startswith("torch.") and not any(steps)
    )


def is_a_librarys_step(value: Any) -> bool:
    """One that is left unconverted may depend on the classes of the steps in it."""
    homes = (base.__module__ for base in type(value).__mro__)
    return isinstance(value, Transform) or any(home.startswith(_STEPS) for home in homes) or _is_model(value)


def converted_pipeline(value: Any) -> Any:
    """Ours are kept as they are unless they hold steps to convert, as they may have traced programs."""
    if not callable(value) or isinstance(value, type) or _is_model(value):
        return value
    if is_processor(value):
        return accelerated_processor(value) if has_more_to_gain(value) else value
    result = accelerated(value)
    if isinstance(value, Container) and all(converted_pipeline(step) is step for step in value.transforms):
        return value
    return result


class _Conversion:
    """Each object is converted once, so that what was shared stays shared."""

    def __init__(self, cache: PixelCache | None, skip_damaged: bool, collate: Any = None) -> None:
        self.cache, self.skip_damaged, self.collate = cache, skip_damaged, collate
        self.collate_skips = isinstance(collate, Collate) and (skip_damaged or collate.skip_damaged)
        self.done: dict[tuple[int, bool], tuple[Any, Any]] = {}
        """Each object, which must live for its id to stay its own, and what it has become."""
        self.found = isinstance(collate, Collate)
        """Whether pixmill does any of the work."""
        self.processors: list[Any] = []

    def _once(self, value: Any, lazily: bool, convert: Callable[[], Any]) -> Any:
        if (key := (id(value), lazily)) not in self.done:
            self.done[key] = value, value  # for an object that holds itself
            self.done[key] = value, convert()
        return self.done[key][1]

    def _changes(self, holder: Any, convert: Callable[[Any], Any]) -> dict[str, Any]:
        changes = {}
        for name, value in attributes_of(holder).items():
            new = list(map(convert, old := items_of(value)))
            if any(map(operator.is_not, new, old)):
                changes[name] = _with_items(value, new)
        return changes

    def pipeline(self, value: Any) -> Any:
        self.found |= takes_tagged_arrays(value)
        if not callable(value) or isinstance(value, type) or inspect.isroutine(value):
            return value
        return self._once(value, False, lambda: self._callable(value))

    def _callable(self, value: Any) -> Any:
        """A pipeline, or an object of the user's that holds some, such as one that makes two views."""
        result = converted_pipeline(value)
        if is_processor(value):
            self.processors.append(value)
            self.found = True  # one that gains nothing has a warning of its own
            return result
        if isinstance(result, Container) and result._called_as_usual:
            steps = list(map(self.pipeline, result.transforms))
            return with_steps(result, steps) if any(map(operator.is_not, steps, result.transforms)) else result
        self.found |= result is not value or isinstance(value, Transform)
        return result if result is not value or is_a_librarys_step(value) else self.holder(value)

    def holder(self, value: Any) -> Any:
        """A copy in which the pipelines among its attributes are converted, if there are any."""
        if type(value) is not functools.partial and why_not_copied(value):
            return value
        changes = self._changes(value, self.pipeline)
        return holder_with(value, changes) if changes else value

    def _opener(self, value: Any) -> Any:
        if library.is_pillow_loader(value) or (type(value) is Opener and self.cache is not None):
            return Opener(self.cache)
        if self.cache is not None and (value.func if type(value) is functools.partial else value) is open_image:
            return functools.partial(value, cache=self.cache)
        return value

    def dataset(self, dataset: Any, lazily: bool, outermost: bool = False) -> Any:
        """With `lazily`, files stay undecoded even if no pipeline of this dataset's will take them."""
        if why_not_copied(dataset):
            return dataset
        return self._once(dataset, lazily, lambda: self._dataset(dataset, lazily, outermost))

    def _dataset(self, dataset: Any, lazily: bool, outermost: bool) -> Any:
        changes = self._changes(dataset, self.pipeline)
        held = attributes_of(dataset) | changes
        held.pop("target_transform", None)
        lazily |= any(isinstance(item, Transform) for value in held.values() for item in items_of(value))
        passes_on = outermost and type(dataset).__getitem__ is Subset.__getitem__

        def reading(value: Any) -> Any:
            if is_dataset(value):
                return self.dataset(value, lazily, passes_on)
            return self._opener(value) if lazily else value

        changes |= self._changes(copy_with(dataset, **changes), reading)
        twin, kind = copy_with(dataset, **changes), type(dataset)
        skips = self.skip_damaged and outermost and not passes_on
        is_known = (
            library.reader_of(kind) or library.opening_method(kind) or kind.__getitem__ is ConcatDataset.__getitem__
        )
        self.found |= bool(changes or is_known or skips)
        if isinstance(dataset, IterableDataset) or not (is_known or skips):
            return twin if changes or outermost else dataset
        before = vars(dataset).get("_pixmill") or Options()
        opener = before.opener if before.opener and self.cache is None else Opener(self.cache) if lazily else None
        skip_damaged, as_usual = self.skip_damaged or before.skip_damaged, self.collate is default_collate
        return with_options(twin, Options(opener, skip_damaged, self.collate_skips, as_usual))


def fetcher_of(dataset: Any) -> Any:
    """The dataset that a loader's indices reach as a whole batch."""
    while getattr(type(dataset), "__getitems__", None) is Subset.__getitems__:
        dataset = dataset.dataset
    return dataset


def fetches_batches(dataset: Any) -> bool:
    """Whether `fetch` makes its batches."""
    dataset = fetcher_of(dataset)
    return isinstance(dataset, Accelerated) and not hasattr(dataset._class_before, "__getitems__")


def forks(context: Any) -> bool:
    chosen = context.get_start_method() if context else multiprocessing.get_start_method(allow_none=True)
    return (chosen or multiprocessing.get_all_start_methods()[0]) == "fork"


def _cannot_skip(what: Any) -> ValueError:
    return ValueError(
        f"skip_damaged needs batches of a dataset that is read by index, one sample at a time; got {what}. Give "
        "samples from open_image to a Collate(pipeline, skip_damaged=True)"
    )


def _warn_unless_found(conversion: _Conversion, given: Any) -> None:
    for processor in conversion.processors:
        if reason := why_not_accelerated(processor):
            warnings.warn(f"{type(processor).__name__} is not accelerated, as {reason}", stacklevel=4)
    if not conversion.found:
        warnings.warn(
            f"accelerate found nothing to convert in {name_of(given)}, which runs as it is. It takes the steps of "
            "torchvision, timm, open_clip and albumentations, Hugging Face image processors, objects that hold any of "
            "those as attributes, and datasets and DataLoaders that use them",
            stacklevel=4,
        )


def _accelerated_steps(given: Any) -> Any:
    """A transform of ours, or for an object of the user's that holds pipelines, a copy of it."""
    conversion = _Conversion(None, False)
    if is_processor(given):
        conversion.pipeline(given)
        _warn_unless_found(conversion, given)
        return accelerated_processor(given)
    if not callable(given) and ((twin := conversion.holder(given)) is not given or conversion.processors):
        _warn_unless_found(conversion, given)
        return twin
    pipeline = accelerate_pipeline(given)
    result = conversion.pipeline(pipeline)
    _warn_unless_found(conversion, given)
    is_wrapped = type(pipeline) is Compose and pipeline.transforms[0] is given
    holds_pipelines = conversion.found and not takes_tagged_arrays(given)
    # `AutoProcessor` gives a tokenizer for a model of text, which a `Compose` cannot stand in for.
    return result.transforms[0] if is_wrapped and (holds_pipelines or is_of_transformers(given)) else result


def _accelerated_dataset(dataset: Any, cache: PixelCache | None, skip_damaged: bool) -> Any:
    conversion = _Conversion(cache, skip_damaged)
    result = conversion.dataset(dataset, lazily=True, outermost=True)
    _warn_unless_found(conversion, dataset)
    if skip_damaged and not fetches_batches(result):
        raise _cannot_skip(f"a {type(fetcher_of(dataset)).__name__}")
    if forks(None):
        trace_ahead(result)
    return result


def _accelerated_loader(loader: Any, cache: PixelCache | None, skip_damaged: bool) -> Any:
    if inner := loaders_in(loader):
        return copy_with(
            loader, **{name: _accelerated_loader(each, cache, skip_damaged) for name, each in inner.items()}
        )
    if any(isinstance(value, _BaseDataLoaderIter) for name, value in vars(loader).items() if name != "_iterator"):
        raise ValueError(
            f"this {type(loader).__name__} has started its workers on the old dataset; give accelerate the dataset, or "
            "the loader before its first epoch"
        )
    collate, dataset = loader.collate_fn, loader.dataset
    is_ours = isinstance(collate, Collate)
    conversion = _Conversion(cache, skip_damaged, collate)
    if is_dataset(dataset):
        dataset = conversion.dataset(dataset, lazily=is_ours or cache is not None, outermost=True)
    if is_ours:
        collate = copy_with(
            collate, pipeline=conversion.pipeline(collate.pipeline), skip_damaged=conversion.collate_skips
        )
    elif skip_damaged and not (loader.batch_sampler is not None and fetches_batches(dataset)):
        raise _cannot_skip(
            "batch_size=None" if loader.batch_sampler is None else f"a {type(fetcher_of(dataset)).__name__}"
        )
    elif collate is default_collate and loader.num_workers and not fetches_batches(dataset):
        collate = collate_in_shared_memory
    if not is_ours:
        collate = conversion.pipeline(collate)
    _warn_unless_found(conversion, dataset)
    twin = copy_with(loader, dataset=dataset, collate_fn=collate, _iterator=None)
    for name in [name for name in vars(twin) if name.startswith("__pl_")]:
        del vars(twin)[name]  # Lightning would rebuild the loader from this record of its old arguments
    if loader.num_workers and not loader.persistent_workers and forks(loader.multiprocessing_context):
        trace_ahead(dataset)
    return twin


@overload
def accelerate(pipeline: Data, *, cache: PixelCache | None = None, skip_damaged: bool = False) -> Data: ...
@overload
def accelerate(pipeline: Callable[..., Any]) -> Transform: ...
@overload
def accelerate(pipeline: Iterable[Any], *, cache: PixelCache | None = None, skip_damaged: bool = False) -> Any: ...
def accelerate(pipeline: Any, *, cache: PixelCache | None = None, skip_damaged: bool = False) -> Any:
    """A faster copy of a DataLoader, a dataset, a Hugging Face processor, or another library's pipeline.

    Each step draws as the one that it replaces did, from the same generator. In a loader or a dataset, files are
    decoded only where a crop needs them, and each result is written straight into its batch. What pixmill does not
    know stays and runs as it is; `explain` names it. The original is not changed. An object of yours that holds
    pipelines as attributes gives a copy that holds converted ones. If there is nothing to convert, it warns.

    With a `PixelCache` as `cache`, each file is decoded once for all epochs. `skip_damaged=True` leaves a sample whose
    file cannot be decoded out of its batch, with a warning.

    >>> from torchvision.datasets import FakeData
    >>> from torchvision.transforms import v2
    >>> pixmill.accelerate(v2.Compose([v2.CenterCrop(8), v2.RandomHorizontalFlip()]))
    Compose(
        CenterCrop(size=(8, 8))
        RandomHorizontalFlip(p=0.5)
    )
    >>> dataset = FakeData(4, (3, 20, 30), transform=v2.Compose([v2.RandomResizedCrop(16), v2.ToImage()]))
    >>> loader = pixmill.accelerate(torch.utils.data.DataLoader(dataset, batch_size=4))
    >>> next(iter(loader))[0].shape
    torch.Size([4, 3, 16, 16])
    """
    check_cache(cache)
    if not isinstance(skip_damaged, bool):
        raise TypeError(f"skip_damaged must be True or False, got {skip_damaged!r}")
    if is_dataset(pipeline):
        return _accelerated_dataset(pipeline, cache, skip_damaged)
    if is_data(pipeline):
        return _accelerated_loader(pipeline, cache, skip_damaged)
    result = _accelerated_steps(pipeline)
    if cache is not None or skip_damaged:
        raise TypeError(f"cache and skip_damaged are for a DataLoader or a dataset, got a {type(pipeline).__name__}")
    return result
