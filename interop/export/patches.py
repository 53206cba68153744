"""The ONNX forms of the primitives that cut images into patches or tiles."""

import math

from ...engine.primitives.patches import Flatten, Patches
from .writer import Writer, writes


def _reshaped_as(out: Writer, name: str, self: Patches | Flatten) -> str:
    return out.node("Reshape", name, out.integers([math.prod(self.batch), self.channels, self.height, self.width]))


@writes(Patches)
def _patches(out: Writer, self: Patches) -> str:
    source, merge = self.source, self.merge
    rows, columns = source.height // (merge * self.patch_height), source.width // (merge * self.patch_width)
    grid = [self.channels, rows, merge, self.patch_height, columns, merge, self.patch_width]
    name, spans = out.image(source), -(-self.frames // self.depth)
    if self.depth > 1:
        frames = [min(frame, self.frames - 1) for frame in range(spans * self.depth)]
        clips = out.node("Reshape", name, out.integers([-1, self.frames, self.channels, source.height, source.width]))
        name = out.node("Gather", clips, out.integers(frames), axis=1)
    name = out.node("Reshape", name, out.integers([-1, spans, self.depth, *grid]))
    order = [0, 1, 4, 7, 5, 8, 3, 2, 6, 9] if self.as_tiles else [0, 3, 1, 4, 7, 5, 8, 2, 6, 9]
    return _reshaped_as(out, out.node("Transpose", name, perm=order), self)


@writes(Flatten)
def _flatten(out: Writer, self: Flatten) -> str:
    order = [0, 2, 3, 1] if self.channels_last else [0, 2, 1, 3]
    return _reshaped_as(out, out.node("Transpose", out.image(self.source), perm=order), self)
