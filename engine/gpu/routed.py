"""Scheduling what a route has drawn for a batch, with no Python for each image.

The usual training pipeline is one pass of `resample`. That is lowered once, as a pattern; the columns of the table of
jobs that differ between images are then filled in from the drawn stages, all at once.
"""

import copy
import weakref
from typing import Any

import numpy as np

from ...core.pixels import Memory, Pixels, dense
from ...cpu_kernels import resample, route, stage, strided, window
from ...cuda_kernels.resample import Resample as ResampleJob
from ..resampling import Resample
from ..routes import Route
from ..windows import Window
from .lower_filters import taps_table
from .passes import Pass, Work, Workspace
from .schedule import Schedule, planned, workspace

_suits: "weakref.WeakKeyDictionary[Route, bool]" = weakref.WeakKeyDictionary()


def _nodes(followed: Route) -> list[Any]:
    """From the source on."""
    nodes, node = [], followed.pixels
    while node.source is not None:
        nodes.append(node)
        node = node.source
    return nodes[::-1]


def _pattern(space: Workspace, followed: Route, height: int, width: int, out: Memory | None) -> list[Pass]:
    """The passes of the route without its windows, for a result of that size."""
    nodes = [node for node in _nodes(followed) if type(node) is not Window]
    pixels: Pixels = dense(nodes[0].source, None, 0, False, 0 if out is None else out.device)
    for node in map(copy.copy, nodes):
        node.source, node.height, node.width, pixels = pixels, height, width, node
    return Work(space, pixels, out or dense(pixels, None, 0, False, 0)).passes


def suits_gpu(followed: Route) -> bool:
    """Whether `schedule_route` takes it: crops, flips and one resize, then steps that fuse with that."""
    if followed not in _suits:
        moves = route.Move.packing.iter_unpack(followed.moves.values.tobytes())
        pads = any(kind == route.PAD and any(amounts) for kind, _, *amounts in moves)
        kinds = [type(node) for node in _nodes(followed) if type(node) is not Window]
        _suits[followed] = (
            not pads and kinds[:1] == [Resample] and len(_pattern(workspace(()), followed, 2, 2, None)) == 1
        )
    return _suits[followed]


def _column(table: np.ndarray, record: Any, *path: str) -> np.ndarray:
    """One field of the records that the rows of `table` begin with. Both back ends' have eight bytes a field."""
    for name in path:
        offset, record = record.fields[name]
        table = table[:, offset // 8 :]
    return table[:, 0]


def _flip(jobs: np.ndarray, view: str, stride_name: str, flipped: np.ndarray, lengths: Any) -> None:
    origin, stride = (_column(jobs, ResampleJob, view, name) for name in ("origin", stride_name))
    origin += flipped * (lengths - 1) * stride
    stride *= 1 - 2 * flipped


def _fill_taps(space: Workspace, jobs: np.ndarray, node: Resample, drawn: np.ndarray, axis: str, count: int) -> None:
    source, target, start, skipped = (
        _column(drawn, resample.Separable, axis, name) for name in ("source", "target", "start", "skipped")
    )
    # A stage that would change nothing is left out, with its region unset. Here it copies.
    runs = _column(drawn, stage.Stage, "kernel") != 0
    sizes, which = np.unique(np.where(runs, source << 32 | target, count << 32 | count), return_inverse=True)
    how = node.kind, node.antialias, node.rounding, node.dtype
    tables = (taps_table(*how, size >> 32, size & 0xFFFFFFFF) for size in sizes.tolist())
    entries, pitch, bits = np.array([(space.parameters.add(table), *rest) for table, *rest in tables])[which].T
    fields = {"entries": entries + runs * start * pitch, "pitch": pitch, "bits": bits, "skipped": runs * skipped}
    for name, values in fields.items():
        _column(jobs, ResampleJob, axis, name)[:] = values


def schedule_route(followed: Route, drawn: list[bytes], out: Memory, offsets: np.ndarray) -> Schedule:
    """One launch for what `followed.draw_each` drew, from sources on `out`'s GPU, for results of `out`'s size.

    Each is written at its offset from the origin of `out`, whose batch is ignored.
    """
    space, first = workspace(()), copy.copy(out)
    first.batch, first.image_offsets = (), None
    ((kernel, blocks, pattern),) = _pattern(space, followed, out.height, out.width, first)
    jobs = np.tile(np.frombuffer(pattern, np.int64), (len(drawn), 1))
    _column(jobs, ResampleJob, "target", "origin")[:] += offsets
    read = stages = np.frombuffer(b"".join(drawn), np.int64).reshape(len(drawn), -1)[:, route.Route.packing.size // 8 :]
    for name in ("origin", "channel_stride", "row_stride", "pixel_stride"):
        _column(jobs, ResampleJob, "source", name)[:] = _column(read, strided.Transfer, "memory", name)
    resized = False
    for node in _nodes(followed):
        stages = stages[:, _column(stages, stage.Stage, "size")[0] // 8 :]
        if not stages.size:  # the rest are steps of the write
            break
        if type(node) is Resample:
            resized = True
            _fill_taps(space, jobs, node, stages, "rows", out.height)
            _fill_taps(space, jobs, node, stages, "columns", out.width)
        elif type(node) is Window:
            down, across = (_column(stages, window.Window, name) < 0 for name in ("y_step", "x_step"))
            if resized:
                _flip(jobs, "target", "row_stride", down, out.height)
                _column(jobs, ResampleJob, "mirrored")[:] ^= across
            else:
                _flip(jobs, "source", "row_stride", down, _column(read, stage.Stage, "height"))
                _flip(jobs, "source", "pixel_stride", across, _column(read, stage.Stage, "width"))
    return Schedule(space, [planned(space, kernel, [blocks] * len(drawn), jobs.tobytes())])
