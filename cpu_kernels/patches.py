"""The stages that cut images into patches, and that put a row's channels into one line."""

from typing import Any

from ..core.arithmetic.patches import patch_column, patch_row
from .stage import STRIP, Stage, allocate_unset, image_name, job_at, out_of_memory, pull, source_of, stage
from .toolchain.compiler import inline
from .toolchain.instructions import store_three
from .toolchain.pointers import Pointer, copy, load, pointer, prefetch, store
from .toolchain.records import STATE, STATIC

_NARROW = 16
"""The rows of most patches have at most this many pixels, and move as one vector."""


class Cut(Stage):
    """A *band* is the source's rows that one row of merged patches covers, in each frame that a patch spans."""

    item: Any = STATIC
    lanes: int = STATIC
    patch_height: int
    patch_width: int
    merge: int
    depth: int
    frames: int
    """As in the primitive `Patches`."""
    rows_per_line: int
    """How many rows of a patch make one line of the result: all, or for tiles one."""
    whole_height: int
    top: int
    """The result's height, and the row of it at which this stage begins."""
    band: int = STATE
    held: int = STATE
    """The name of the band that is at `band`."""


class Flatten(Stage):
    item: Any = STATIC
    lanes: int = STATIC
    channels_last: int


@inline
def _hold_band(self: Cut, first_frame: int, frames: int, band: int) -> None:
    """The stages before this one count the source's images, so the job does too while they run."""
    job, rows, row_size = job_at(self.job), self.merge * self.patch_height, self.channels * source_of(self).pitch
    image, earlier = job.image, job.earlier
    job.image, job.earlier = first_frame, earlier * self.frames
    name = (image_name(self) << 30) + band
    for frame in range(0 if name == self.held else frames):
        job.image = first_frame + frame
        for y in range(0, rows, STRIP):
            count = min(STRIP, rows - y)
            strip = pull(self, band * rows + y, count, self.item)
            copy(pointer(self.band, self.item) + (frame * rows + y) * row_size, strip, count * row_size)
    job.image, job.earlier, self.held = image, earlier, name


@inline
def _copy_runs(self: Cut, start: Pointer, step: int, out: Pointer) -> None:
    """Rows of one patch that lie `step` items apart. A run's last vector overruns it, and the next run covers that."""
    width = self.patch_width
    if width <= _NARROW:
        for i in range(self.rows_per_line):
            store(out, i * width, load(start, i * step, _NARROW))
        return
    for i in range(self.rows_per_line):
        for x in range(0, width, self.lanes):
            prefetch(start, (i + 2 * STRIP) * step + x)  # a band of tiles is too large for the near caches
            store(out, i * width + x, load(start, i * step + x, self.lanes))


@stage
def cut_patches(self: Cut, y: int, count: int) -> int:
    source, merge, width, rows = source_of(self), self.merge, self.patch_width, self.rows_per_line
    row_size, band_rows = self.channels * source.pitch, merge * self.patch_height
    if not self.band:
        self.band = allocate_unset(self.job, min(self.depth, self.frames) * band_rows * row_size * self.itemsize)
    if out_of_memory(self):
        return self.strip
    across, lines = source.width // width, self.patch_height // rows
    per_frame, spans = across * (source.height // self.patch_height), (self.frames - 1) // self.depth + 1
    for r in range(count):
        line = job_at(self.job).image * self.whole_height + self.top + y + r
        span, index = line // lines // per_frame, line // lines % per_frame
        frame, row = span % spans * self.depth, patch_row(index, across, merge)
        frames = min(self.depth, self.frames - frame)
        _hold_band(self, span // spans * self.frames + frame, frames, row // merge)
        top = row % merge * self.patch_height + line % lines
        corner = pointer(self.band, self.item) + top * row_size + patch_column(index, across, merge) * width
        for c in range(self.channels):
            out = pointer(self.strip, self.item) + (r * self.channels + c) * self.pitch
            for t in range(self.depth):
                start = corner + min(t, frames - 1) * band_rows * row_size + c * source.pitch
                _copy_runs(self, start, row_size, out + t * rows * width)
    return self.strip


@stage
def flatten_channels(self: Flatten, y: int, count: int) -> int:
    source, rows = source_of(self), pull(self, y, count, self.item)
    for r in range(count):
        out = pointer(self.strip, self.item) + r * self.pitch
        lines = rows + r * source.channels * source.pitch
        if self.channels_last and source.channels == 3:
            for x in range(0, source.width, self.lanes):  # the next row, or the strip's spare line, takes the overrun
                first, second = load(lines, x, self.lanes), load(lines, source.pitch + x, self.lanes)
                store_three(out, 3 * x, first, second, load(lines, 2 * source.pitch + x, self.lanes))
            continue
        for c in range(source.channels):
            line = lines + c * source.pitch
            if self.channels_last:
                for x in range(source.width):
                    out[x * source.channels + c] = line[x]
            else:
                copy(out + c * source.width, line, source.width)
    return self.strip
