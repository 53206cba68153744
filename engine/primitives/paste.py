"""The primitive that covers a rectangle of an image with other pixels."""

from typing import Any

from ...core.dtypes import DType
from ...core.open_numbers import larger, smaller
from ...core.pixels import Memory, Pixels
from ...cpu_kernels import combine
from ...cpu_kernels.strided import Strides
from ...cpu_kernels.target import REGISTER
from ..cpu.transfers import lower_read, strides_of
from .primitive import LOWERINGS, Primitive, Region, Stages, lowers

_NOWHERE = (0,) * len(Strides.fields)


class Paste(Primitive):
    """`patch` lies at (top, left), inside the source, and is `columns` wide: one of a single column is repeated.

    On the CPU alone, the patch may be yet to be computed, reach outside, or cover only the channels from `channel` on.
    """

    __slots__ = ("channel", "columns", "left", "patch", "top")

    def __init__(self, source: Pixels, patch: Any, top: int, left: int, columns: int, channel: int = 0) -> None:
        self.source, self.dtype, self.batch, self.channels = source, source.dtype, source.batch, source.channels
        self.height, self.width = source.height, source.width
        self.patch, self.top, self.left, self.columns, self.channel = patch, top, left, columns, channel

    @property
    def by_rows(self) -> bool:  # type: ignore[override]
        return type(self.patch) is Memory


def paste_stage(dtype: DType) -> Any:
    return combine.paste[dtype.bits, REGISTER // dtype.itemsize]


@lowers(Paste)
def lower_paste(self: Paste, region: Region, stages: Stages, out: Memory | None = None) -> Region:
    """With a planar `out`, the patch goes over what has been written there, so the write can fuse with the source."""
    pack, patch = paste_stage(self.dtype), self.patch
    top, left = larger(self.top, region[0]), larger(self.left, region[1])
    rows = smaller(self.top + patch.height, region[0] + region[2]) - top
    columns = smaller(self.left + self.columns, region[1] + region[3]) - left
    if rows > 0 and columns > 0:
        second: Stages = []
        start, width = (0, 1) if patch.width == 1 else (left - self.left, columns)
        read = top - self.top, start, rows, width
        while type(patch) is not Memory:
            read, patch = LOWERINGS[type(patch)](patch, read, second), patch.source
        lower_read(patch, read, second)
        memory = _NOWHERE if out is None else strides_of(out)
        fields = len(second), top - region[0], left - region[1], columns, self.channel, out is not None, *memory
        stages += pack(self.channels, region[2], region[3], *fields), *second
    return region
