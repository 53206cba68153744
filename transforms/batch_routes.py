"""Finding the one route that all the images of a batch can follow, on the CPU or on a GPU."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.containers import gpu_of
from ..core.roles import IMAGE, PLAIN, ROLE_OF_TYPE
from ..engine.border import source_of
from ..engine.gpu.devices import gpu_index
from ..engine.placement import placed_together
from ..engine.routes import Fields, Route, gpu_fields, source_fields
from ..engine.tagged import TaggedArray
from .routes import routes_for


class BatchRoute(NamedTuple):
    route: Route
    sources: Sequence[Any]
    """One for each image, or one for the whole of a stacked batch."""
    fields: Sequence[Fields | None]


def _on_one_gpu(sources: Sequence[Any], device: str | None, names: set[str]) -> list[Any] | None:
    """`sources` where `device` puts them, or None if those, and the steps' own devices, are not all one."""
    holding = {source.device for source in sources}
    wanted = {each if device is None else gpu_index(device, each) for each in holding}
    if len(wanted) > 1 or any({gpu_index(name, *wanted)} != wanted for name in names) or holding - wanted - {None}:
        return None
    if device is None or None not in holding:
        return list(sources)
    return [image.pixels for image in placed_together([TaggedArray(each, each.container) for each in sources], device)]


def batch_route(pipeline: Any, images: Sequence[Any], stacked: Any, device: str | None) -> BatchRoute | None:
    """`stacked` is the batch that `images` are the entries of, if there is one."""
    first = images[0]
    on_gpu = gpu_of(first) is not None if device is None else device != "cpu"
    known = routes_for(pipeline, first, on_gpu)
    route = None if known is None else known.route_for(first, source_of(first, None), on_gpu)
    if known is None or route is None:
        return None
    sources: Any
    if stacked is not None:
        sources = [source_of(stacked, None)]
        if sources[0].image_offsets is None:
            return None
    else:
        if any(ROLE_OF_TYPE[kind] not in (PLAIN, IMAGE) for kind in set(map(type, images))):
            return None
        sources = [source_of(image, None) for image in images]
        unlike = {
            (type(image), each.container.mode, each.container.layout, each.dtype, each.channels, each.device): i
            for i, (image, each) in enumerate(zip(images, sources, strict=True))
        }
        if any(known.route_for(images[i], sources[i], on_gpu) is not route for i in unlike.values()):
            return None
    if on_gpu:
        from ..engine.gpu.routed import suits_gpu  # only work on a GPU needs its kernels

        if device is not None:
            gpu_index(device, None)  # no GPU at all is the first thing to say
        if not suits_gpu(route) or (sources := _on_one_gpu(sources, device, known.devices)) is None:
            return None
    if stacked is None:
        return BatchRoute(route, sources, list(map(gpu_fields if on_gpu else source_fields, sources)))
    like = gpu_fields(sources[0]) if on_gpu else source_fields(source_of(first, None))
    origins = (sources[0].origin + offset for offset in sources[0].image_offsets.values.tolist())
    return like and BatchRoute(route, sources, [(*like[:2], origin, *like[3:]) for origin in origins])  # type: ignore[return-value]
