"""Strategies for images."""

from dataclasses import dataclass
from typing import Any

import torch
from hypothesis import strategies as st

from ..core.arguments import integer
from ..core.dtypes import BY_TORCH, dtype_of
from ..core.layouts import check_layout
from ..core.pillow import MODES
from . import choices
from .containers import CLASSES, PLAIN_MODES, STRIDES, STRIDES_OF, in_container, mode_holds, to_pil
from .content import CONTENTS, filled

seeds = st.integers(0, 2**32 - 1)
_EDGES = (1, 2, 3, 4, 5, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129)
_MOST_CHANNELS = 1024


@dataclass(frozen=True)
class ImageCase:
    """All that is needed to make an image again."""

    container: str
    dtype: torch.dtype
    shape: tuple[int, ...]
    """In the order ...CHW."""
    strides: str = "contiguous"
    layout: str | None = None
    mode: str | None = None
    content: str = "ramp"
    seed: int = 0

    def pixels(self) -> torch.Tensor:
        return filled(self.shape, self.dtype, self.content, self.seed)

    def build(self) -> Any:
        if self.container == "pil":
            return to_pil(self.pixels(), self.mode)
        return in_container(self.pixels(), self.container, self.strides, self.layout)


def sizes(max_side: int = 70, min_side: int = 1) -> st.SearchStrategy[tuple[int, int]]:
    """(height, width), often tiny or beside a vector's length."""
    edges = [side for side in _EDGES if min_side <= side <= max_side]
    side = st.integers(min_side, max_side) | st.sampled_from([*edges, max_side])
    return st.tuples(side, side)


def _sizes(size: Any, min_side: Any, max_side: Any) -> st.SearchStrategy[tuple[int, ...]]:
    low = integer("min_side", min_side, 1, choices.MOST_SIDE)
    high = low + 39 if max_side is None else integer("max_side", max_side, low, choices.MOST_SIDE)
    if size is None:
        return sizes(high, low)
    given = choices.shapes("size", size, 1, choices.MOST_SIDE)
    if any(len(pair) != 2 for pair in given):
        raise ValueError(f"size must be (height, width) or a list of such pairs, got {size!r}")
    return st.sampled_from(given)


def _batches(batch: Any, layout: str | None) -> list[tuple[int, ...]]:
    axes = sum(letter not in "CHW" for letter in layout or "")
    if batch is None:
        return [(2,) * axes, (1,) * axes, (3,) * axes] if axes else [()] if layout else [(), (), (), (2,), (1, 3)]
    given = choices.shapes("batch", batch, 1, 1024)
    if any(len(shape) < axes for shape in given):
        raise ValueError(f"batch must have the {axes} batch axes of layout {layout!r}, got {batch!r}")
    return given


def image_cases(
    container: Any = None,
    dtype: Any = None,
    layout: str | None = None,
    mode: Any = None,
    channels: Any = None,
    size: Any = None,
    min_side: int = 1,
    max_side: int | None = None,
    batch: Any = None,
    strides: Any = None,
) -> st.SearchStrategy[ImageCase]:
    """As `images`, before they are built."""
    containers = choices.names("container", container, CLASSES, CLASSES if mode is None else ["pil"])
    dtypes = choices.several("dtype", dtype, lambda one: dtype_of(one).torch, [torch.uint8, torch.float32], BY_TORCH)
    counts = choices.several(
        "channels", channels, lambda one: integer("channels", one, 1, _MOST_CHANNELS), [1, 3], range(1, 8)
    )
    has_channels = layout is None or "C" in check_layout(layout)
    batches, arrangements = _batches(batch, layout), choices.names("strides", strides, STRIDES)
    sides = _sizes(size, min_side, max_side)
    usual_modes = ["L", "RGB"] if dtype is None and container != "pil" else list(PLAIN_MODES.values())
    modes = choices.names("mode", mode, MODES, [*usual_modes, *(["LA", "RGBA"] if channels is not None else [])])

    def kinds(name: str) -> list[tuple[torch.dtype, int, str | None]]:
        """The dtypes, channels and modes that a container can hold."""
        if name != "pil":
            held = [one for one in dtypes if name == "torch" or one is not torch.bfloat16]
            return [(one, count, None) for one in held for count in counts if has_channels or count == 1]
        if layout not in (None, "HWC", "HW") or () not in batches:
            return []
        # Modes that were asked for by name are not held to the usual dtypes and channels.
        return [
            (one, count, each)
            for each, (one, count) in zip(modes, map(mode_holds, modes), strict=True)
            if (one in dtypes or (mode is not None and dtype is None))
            and (count in counts or (mode is not None and channels is None))
            and (layout is None or has_channels == (count > 1))
        ]

    options = [
        (name, held, possible)
        for name in containers
        if (held := kinds(name)) and (possible := [each for each in arrangements if each in STRIDES_OF[name]])
    ]
    if not options:
        given = {"container": container, "dtype": dtype, "layout": layout, "mode": mode, "channels": channels}
        given |= {"batch": batch, "strides": strides}
        asked = ", ".join(f"{name}={value!r}" for name, value in given.items() if value is not None)
        raise ValueError(f"no image has all of {asked}")

    @st.composite
    def cases(draw: st.DrawFn) -> ImageCase:
        # What depends on the container comes last, so that the shrinker can change it and keep the rest.
        pair, content, seed = draw(sides), draw(st.sampled_from([*CONTENTS, "noise", "noise", "noise"])), draw(seeds)
        leading, place = draw(st.sampled_from(batches)), draw(st.sampled_from(range(len(arrangements))))
        name, held, possible = draw(st.sampled_from(options))
        one, count, pil_mode = draw(st.sampled_from(held))
        shape = (*(() if name == "pil" else leading), count, *pair)
        arrangement = possible[place % len(possible)]
        bare = layout is None and name == "numpy" and shape[:-2] == (1,) and draw(st.booleans())
        return ImageCase(name, one, shape, arrangement, "HW" if bare else layout, pil_mode, content, seed)

    return cases()


def images(
    *,
    container: Any = None,
    dtype: Any = None,
    layout: str | None = None,
    mode: Any = None,
    channels: Any = None,
    size: Any = None,
    min_side: int = 1,
    max_side: int | None = None,
    batch: Any = None,
    strides: Any = None,
) -> st.SearchStrategy[Any]:
    """A Hypothesis strategy for images. They shrink to a few pixels that count upwards.

    Left alone, it draws tensors, arrays and PIL images, of uint8 and float32, with 1 or 3 channels and sides up to 40,
    some in batches and most with awkward strides. `container` ("torch", "numpy", "pil"), `dtype`, `mode`, `channels`
    and `strides` each take one value, a list to choose from, or "any". `size` (height, width) and `batch` take a tuple
    or a list of tuples. With a `layout`, every image has its axes in that order.

    `strides` are "contiguous", "interleaved", "planar", "transposed", "spread" and "some channels"; for arrays also
    "reversed channels", "reversed rows and columns", "read-only" and "unaligned". `channels` go up to 1024. A `mode`
    without a `container` draws only PIL images.

    >>> from hypothesis import find
    >>> from pixmill.testing import images
    >>> find(images(container="numpy", channels=3), lambda image: image.shape[-2] > 1)
    array([[[1, 3, 5],
            [2, 4, 6]]], dtype=uint8)
    """
    cases = image_cases(container, dtype, layout, mode, channels, size, min_side, max_side, batch, strides)
    return cases.map(ImageCase.build)
