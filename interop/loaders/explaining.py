"""`explain`: for a loader or a dataset, which work pixmill does, which it does not, and what to change for the rest."""

import inspect
from typing import Any

from torch.utils.data import IterableDataset, default_collate

from ... import albumentations as A
from ...pipeline.base import Transform
from ...pipeline.collate import Collate
from ...pipeline.cuts import Cut
from ...pipeline.explain import Explanation, explain_call
from ...pipeline.sample import name_of
from ...pipeline.segments import parts_of as segments_of
from ..processors.accelerated import why_not_accelerated
from ..processors.classes import is_processor
from ..processors.explaining import explain_processor
from . import library
from .conversion import converted_pipeline, fetches_batches, forks, is_data, is_dataset, items_of, loaders_in
from .copies import attributes_of, why_not_copied
from .fetching import holder_of, loader_of, opens_lazily, parts_of
from .rows import collate_in_shared_memory
from .subclasses import Accelerated

_ACCELERATE = "pass the loader or the dataset through pixmill.accelerate"


def _cache_of(dataset: Any) -> Any:
    """For one that opens its files lazily."""
    opener = vars(dataset).get("loader") or vars(dataset).get("_loader") or dataset._pixmill.opener
    return getattr(opener, "keywords", vars(opener)).get("cache")


class _Report:
    """It only looks: no sample is read, and nothing is drawn."""

    def __init__(self) -> None:
        self.taken: dict[str, None] = {}
        self.left: dict[str, str] = {}
        """With the remedy for each."""
        self.cuts: dict[tuple[str, str], None] = {}
        self.foreign_steps: dict[str, None] = {}
        self.seen: set[int] = set()

    def take(self, what: str) -> None:
        self.taken[what] = None

    def pipeline(self, where: str, value: Any) -> bool:
        """Whether it is a pipeline, or holds one."""
        if converted_pipeline(value) is not value:
            self.left[f"{where} has steps of another library"] = _ACCELERATE
        elif is_processor(value):
            if reason := why_not_accelerated(value):
                self.left[f"{where} runs as it is, since {reason}"] = "use a processor that pixmill converts"
            else:
                self.take(f"{where} runs on pixmill")
        elif isinstance(value, Transform):
            self.take(f"{where} runs on pixmill")
            steps = value._inner_steps()[0] if isinstance(value, A.Compose) else value
            for cut in (part for part in segments_of(steps) if isinstance(part, Cut) and part.needs_real_images):
                self.cuts[name := name_of(cut.step), cut.reason] = None
                if not isinstance(cut.step, Transform) or "user's" in cut.reason or "not ours" in cut.reason:
                    self.foreign_steps[name] = None
                    remedy = "use built-in steps, or write it under pixmill.adjust_input"
                    self.left[f"{name} in {where} runs as it is, since {cut.reason}"] = remedy
        else:
            return (
                not (inspect.isroutine(value) or isinstance(value, type))
                and callable(value)
                and self.held(where, value)
            )
        return True

    def held(self, where: str, holder: Any) -> bool:
        """Whether there are pipelines among its attributes."""
        if id(holder) in self.seen:
            return False
        self.seen.add(id(holder))
        found = False
        for name, value in attributes_of(holder).items():
            if library.is_standard_transform(value):  # it repeats the two attributes beside it
                continue
            is_pipeline = any([self.pipeline(f"{where}.{name}", item) for item in items_of(value) if callable(item)])  # noqa: C419
            if not is_pipeline and name in ("transform", "transforms") and callable(value):
                remedy = "make it a Compose of built-in steps, or call pixmill.accelerate on the pipelines that it uses"
                self.left[f"{where}.{name} is {name_of(value)}, which runs as it is"] = remedy
            found |= is_pipeline
        return found

    def dataset(self, dataset: Any, batches: bool) -> None:
        """`batches` is whether to say how its images get into a batch."""
        if (parts := parts_of(dataset)) is not None:
            for part in parts:
                self.dataset(part, batches)
            return
        name = type(dataset).__name__
        if id(dataset) in self.seen:
            return
        if not is_dataset(dataset) or (reason := why_not_copied(dataset)):
            reason = reason if is_dataset(dataset) else "it holds no pipeline"
            self.left[f"{name} stays as it is, since {reason}"] = (
                "give it a pipeline from pixmill.accelerate, or use pixmill.Collate"
            )
            return
        has_pipeline = self.held(name, dataset)
        inner = [item for value in vars(dataset).values() for item in items_of(value) if is_dataset(item)]
        for part in inner:
            self.dataset(part, False)
        if not inner:
            self.files(name, dataset)
        if batches and has_pipeline:
            self.batches(name, dataset)

    def files(self, name: str, dataset: Any) -> None:
        loader, kind = loader_of(dataset), type(dataset)
        if opens_lazily(dataset):
            how = "once, and then read from the cache" if _cache_of(dataset) else "only where the pipeline needs them"
            self.take(f"{name}'s files are decoded {how}")
        elif library.is_pillow_loader(loader) or (loader is None and library.opening_method(kind)):
            remedy = (
                "give the dataset a pipeline that pixmill knows" if isinstance(dataset, Accelerated) else _ACCELERATE
            )
            self.left[f"{name}'s files are decoded whole, by Pillow"] = remedy
        elif callable(loader):
            self.left[f"{name}'s files are opened by {name_of(loader)}"] = "pass loader=pixmill.open_image"
        elif library.reader_of(kind) is None:
            remedy = "open any files with pixmill.open_image, which also takes the cache"
            self.left[f"{name} reads its samples with its own code"] = remedy

    def batches(self, name: str, dataset: Any) -> None:
        copied = f"{name}'s results are made one by one and then copied into the batch"
        if holder_of(dataset) is not None:
            self.take(f"{name}'s results are written straight into the batch")
        elif library.reader_of(type(dataset)) and not isinstance(dataset, Accelerated):
            self.left[copied] = _ACCELERATE
        else:
            own = "__iter__" if isinstance(dataset, IterableDataset) else "__getitem__"
            why = (
                "its transform is not a pipeline of the image alone"
                if library.reader_of(type(dataset))
                else f"it has its own {own}"
            )
            self.left[f"{copied}, since {why}"] = (
                "return untransformed samples, and pass collate_fn=pixmill.Collate(pipeline)"
            )

    def loader(self, loader: Any) -> None:
        collate = loader.collate_fn
        self.dataset(loader.dataset, loader.batch_sampler is not None and not isinstance(collate, Collate))
        if isinstance(collate, Collate):
            self.pipeline("Collate.pipeline", collate.pipeline)
            self.take("Collate writes its results straight into the batch")
        elif collate is collate_in_shared_memory:
            self.take("batches are stacked in shared memory that is used again")
        elif loader.batch_sampler is None:
            self.left["samples leave one by one, since batch_size is None"] = "give the loader a batch_size"
        elif collate is not default_collate and not self.pipeline("collate_fn", collate):
            remedy = "let it call default_collate, which takes a written batch without a copy"
            if not fetches_batches(loader.dataset):
                remedy = "use pixmill.Collate, with stack=False for lists"
            self.left[f"collate_fn is {name_of(collate)}, which runs as it is"] = remedy
        if loader.num_workers and not loader.persistent_workers and not forks(loader.multiprocessing_context):
            self.left["each epoch's workers load their kernels and trace anew"] = "pass persistent_workers=True"

    def data(self, value: Any) -> None:
        if is_dataset(value):
            self.dataset(value, True)
        elif inner := loaders_in(value):
            for each in inner.values():
                self.data(each)
        else:
            self.loader(value)

    def explanation(self) -> Explanation:
        left = [f"{what}; for the rest, {remedy}" for what, remedy in self.left.items()]
        lines = ["taken over:", *(f"    {what}" for what in self.taken)] if self.taken else []
        if self.left:
            lines.append("not taken over:")
            lines += [line for what, remedy in self.left.items() for line in (f"    {what}", f"        -> {remedy}")]
        explanation = Explanation("\n".join(lines or ["no images to work on"]))
        explanation.taken_over, explanation.left, explanation.kernel_calls = list(self.taken), left, 0
        explanation.cuts, explanation.foreign_steps = list(self.cuts), list(self.foreign_steps)
        return explanation


def explain(pipeline: Any, *inputs: Any, **options: Any) -> Explanation:
    """Run `pipeline` on an image or sample, and say which steps fused into which kernel, on which instruction set.

    For an image from `open_image` it also names the decoder.
    It describes the draw that the next call would make, and leaves the random generators as they were.

    Given a DataLoader or a dataset alone, it says what is taken over, what is not, and what to change for the rest.
    A Hugging Face processor takes a call's `options` too. If the original does that call, it says why.
    So does a `Compose` of `pixmill.albumentations`, as in `explain(pipeline, image=image, mask=mask)`.

    >>> pipeline = T.Compose([T.Resize(32), T.CenterCrop(24), T.ToImage(), T.ToDtype(torch.float32, scale=True)])
    >>> pixmill.explain(pipeline, PIL.Image.new("RGB", (80, 60)))  # doctest: +ELLIPSIS
    kernel 1 (...): Resize, CenterCrop, ToImage, ToDtype
        stages: read -> resample_bytes -> write_scaled
        reads 53 x 53 pixels, writes 3 x 24 x 24 float32
    """
    if is_processor(pipeline):
        return explain_processor(pipeline, inputs, options)
    if options and isinstance(pipeline, A.Compose) and not inputs:
        return explain_call(pipeline, options)
    if options:
        takers = "a Hugging Face processor or a Compose of pixmill.albumentations"
        raise TypeError(f"explain takes keywords only for {takers}, got {', '.join(options)}")
    if not is_data(pipeline):
        return explain_call(pipeline, *inputs)
    if inputs:
        raise TypeError(f"explain takes a {type(pipeline).__name__} alone, got {len(inputs)} more arguments")
    report = _Report()
    report.data(pipeline)
    return report.explanation()
