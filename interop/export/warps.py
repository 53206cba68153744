"""The ONNX forms of the primitives of a warp. Where each pixel comes from is a constant of the model."""

import copy

import numpy as np

from ...core.addresses import Constants
from ...core.arithmetic.borders import CONSTANT, EDGE, REFLECT, SYMMETRIC
from ...core.arithmetic.warps import PERSPECTIVE
from ...core.containers import open_array
from ...core.dtypes import FLOAT32, INT32, UINT8
from ...core.symbols import NotExportable
from ...core.warps import Displacement, Lens, source_places
from ...engine.evaluation import in_memory
from ...engine.primitives.warping import Transpose, Warp, mapping_form
from ...engine.primitives.windows import Window
from .geometry import is_fixed
from .writer import Arithmetic, Writer, writes

_PADDING_MODES = {CONSTANT: "zeros", EDGE: "border", REFLECT: "reflection", SYMMETRIC: "reflection"}
_FAR = 1e6  # in halves of the image


@writes(Transpose)
def _transpose(out: Writer, self: Transpose) -> str:
    return out.node("Transpose", out.image(self.source), perm=[0, 1, 3, 2])


def _picked(out: Writer, self: Warp) -> str:
    """The kernel warps an image of indices, as a runtime would break ties in its own way. A last row has the fill."""
    height, width = self.source.height, self.source.width
    indices = open_array(np.arange(height * width, dtype=np.int32).reshape(height, width), None)
    outside = Constants(INT32.array([height * width]))
    warp = copy.copy(self)
    warp.source, warp.dtype, warp.batch, warp.channels, warp.fill = indices, INT32, (), 1, outside
    picks = in_memory(warp).value[0].numpy()
    padded = out.image(Window(self.source, 0, 0, height + 1, width, 1, 1, CONSTANT, self.fill))
    return out.node("Gather", out.node("Reshape", padded, out.integers([0, 0, -1])), out.constant(picks, INT32), axis=2)


def _grid(self: Warp) -> np.ndarray:
    """x and y in the source for each pixel, with -1 and 1 at the source's edges."""
    kind, (a, b, c, d, e, f, g, h), left, top = mapping_form(self, (0, 0, self.height, self.width))
    x, y = np.meshgrid(left + np.arange(self.width), top + np.arange(self.height))
    halves = np.array([self.source.width, self.source.height]) / 2
    if isinstance(self.mapping, Displacement):
        return np.stack(np.meshgrid(*(axis.values for axis in self.centres)), -1, dtype=float) + self.mapping.field
    if isinstance(self.mapping, Lens):
        return (np.stack(source_places(self.mapping), -1, dtype=float) + 0.5) / halves - 1
    with np.errstate(all="ignore"):  # a pixel on the horizon
        places = np.stack([a * x + b * y + c, d * x + e * y + f], -1) / (g * x + h * y + 1)[..., None]
    return places / halves - (kind == PERSPECTIVE)


def _blended(out: Writer, self: Warp) -> str:
    if self.border not in _PADDING_MODES:
        raise NotExportable("warps with a border that wraps around, and ONNX has none like that one")
    grid, sides = _grid(self), np.array([self.source.width, self.source.height])
    if self.border == REFLECT:  # the mirrors stand at the centres of the outer pixels
        grid = grid * sides / np.maximum(sides - 1, 1)
    grid = np.nan_to_num(grid, nan=_FAR).clip(-_FAR, _FAR)
    node, fill = Arithmetic(out, FLOAT32), self.fill.values[: self.channels, None, None]
    batch = node("Shape", out.image(self.source), end=1)
    grids = node("Expand", grid[None], node("Concat", batch, out.integers([1, 1, 1]), axis=0))
    name = node("Sub", out.cast(out.image(self.source), self.dtype, FLOAT32), fill)
    mode = {"padding_mode": _PADDING_MODES[self.border], "align_corners": int(self.border == REFLECT)}
    name = node("Add", node("GridSample", name, grids, **mode), fill)
    return node.rounded(name, UINT8) if self.dtype is UINT8 else out.cast(name, FLOAT32, self.dtype)


@writes(Warp)
def _warp(out: Writer, self: Warp) -> str:
    if not is_fixed(self.height, self.width, self.source.height, self.source.width):
        raise NotExportable("warps an image of a free size; resize it first, or give the spec a fixed size")
    if self.interpolation not in ("nearest", "bilinear"):
        raise NotExportable(
            f"warps with the interpolation {self.interpolation!r}, and ONNX has no filter like that one"
        )
    return _picked(out, self) if self.interpolation == "nearest" else _blended(out, self)
