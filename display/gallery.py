"""From scenes to one picture: choosing the grid and the scale, and writing the captions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from ..core import arguments
from .overlay import annotated
from .rasters import Normalization, Rendering, planes
from .scenes import Scene
from .sheet import GAP, Tile, sheet

Names = Sequence[str] | Mapping[Any, str] | None

MOST_PICTURES = 64
_PAGE_WIDTH = 960  # what a notebook shows without shrinking it
_LARGEST_SIDE, _SMALL_SIDE = 4096, 160
_CHECKER = 8


class _Entry(NamedTuple):
    tile: Tile
    scene: Scene


def _fitted(picture: PIL.Image.Image, side: int) -> PIL.Image.Image:
    """In RGB. It is enlarged only by a whole factor, so that each pixel can be seen as it is."""
    longest = max(picture.size)
    if longest > side:
        size = max(1, round(picture.width * side / longest)), max(1, round(picture.height * side / longest))
        picture = picture.resize(size, PIL.Image.Resampling.LANCZOS)
    else:
        factor = side // longest
        picture = picture.resize((picture.width * factor, picture.height * factor), PIL.Image.Resampling.NEAREST)
    if picture.mode == "RGB":
        return picture
    squares = (np.indices(picture.size[::-1]) // _CHECKER).sum(0) % 2
    backdrop = PIL.Image.fromarray(np.array([255, 214], np.uint8)[squares]).convert("RGB")
    backdrop.paste(picture, mask=picture)
    return backdrop


class Gallery:
    """Collects pictures, each rendered as it is added: a later step may overwrite the pixels."""

    def __init__(self, columns: int | None, size: int | None, names: Names, rendering: Rendering) -> None:
        self.rendering = rendering
        self.columns = None if columns is None else arguments.integer("columns", columns, 1)
        self.size = None if size is None else arguments.integer("size", size, 1, _LARGEST_SIDE)
        if not (names is None or isinstance(names, Mapping) or arguments.is_sequence(names)):
            raise TypeError(f"names must be a list or a dict of class names, or None; got {names!r}")
        self.names = names if isinstance(names, Mapping) else dict(enumerate(() if names is None else names))
        self.entries: list[_Entry] = []
        self.left_out = 0
        self.hints: dict[str, None] = {}

    def name_of(self, label: Any) -> str:
        return str(self.names.get(label, label))

    def add(self, scene: Scene, normalization: Normalization | None, title: str = "", detail: str = "") -> None:
        height, width, channels = scene.values.shape
        bands = self.rendering.chosen(channels)
        room = MOST_PICTURES - len(self.entries)
        if room <= 0:
            self.left_out += 1 if self.rendering.is_one_picture(channels, scene.has_alpha) else len(bands)
            return
        if scene.labels and not scene.boxes and not any(len(mask) > 1 for mask in scene.masks):
            title = f"{title} {', '.join(map(self.name_of, scene.labels))}".strip()
        if len(bands) == 4 and not self.rendering.is_one_picture(channels, scene.has_alpha):
            self.hints["bands= picks three channels to show in colour; alpha=True takes the fourth for opacity."] = None
        if channels > 4 and self.rendering.bands is None:
            self.hints[f"Read as {height} x {width} pixels of {channels} channels; layout= names other axes."] = None
        rendered = (
            planes(scene.values, normalization, self.rendering, scene.has_alpha)
            if scene.values.size
            else [(PIL.Image.new("RGBA", (1, 1)), "empty")]
        )
        self.left_out += len(rendered[room:])
        for channel, (picture, remark) in zip(bands or [0], rendered[:room], strict=False):
            picture.thumbnail((self.size or _PAGE_WIDTH,) * 2, PIL.Image.Resampling.LANCZOS)
            heading = f"{title} channel {channel}".strip() if len(rendered) > 1 else title
            self.entries.append(_Entry(Tile(picture, heading, "\n".join(filter(None, [detail, remark]))), scene))

    def picture(self, usual_columns: int | None = None) -> PIL.Image.Image:
        count = len(self.entries)
        rows = math.ceil(count / (5 if count <= 15 else 6 if count <= 24 else 8))
        columns = min(self.columns or usual_columns or math.ceil(count / rows), count)
        longest = max(max(tile.picture.size) for tile, _ in self.entries)
        fitting = max((_PAGE_WIDTH - GAP) // columns - GAP, 32)
        side = self.size or min(longest * math.ceil(_SMALL_SIDE / longest), fitting)
        tiles = [
            tile._replace(picture=annotated(_fitted(tile.picture, side), scene, self.name_of))
            for tile, scene in self.entries
        ]
        more = [f"The first {count} of {count + self.left_out} pictures."] if self.left_out else []
        return sheet(tiles, columns, " ".join([*more, *self.hints]))
