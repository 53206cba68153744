"""Compression artefacts as OpenCV's codecs leave them, which take the channels for blue, green and red."""

import io

import numpy as np
import PIL.Image

from ..core.pillow import PillowContainer, open_pillow
from ..core.pixels import Pixels
from ..engine.evaluation import deliver
from ..engine.primitives.colour import looked_up
from ..engine.primitives.windows import picked_channels
from ..engine.tagged import TaggedArray
from .degradation import checked_quality, jpeg, recoded
from .histograms import on_levels

_FIRST_BLACK = np.outer([0, 1, 1], np.arange(256))


def _webp(image: TaggedArray, quality: int) -> TaggedArray:
    def through_webp(levels: Pixels) -> Pixels:
        file, mode = io.BytesIO(), "L" if levels.channels == 1 else "RGB"
        deliver(levels, PillowContainer(mode)).save(file, "WEBP", quality=quality)
        return open_pillow(PIL.Image.open(file, formats=["WEBP"]).convert(mode))

    return recoded(image, "WebP", through_webp)


def compressed_as_bgr(image: TaggedArray, codec: str, quality: int) -> TaggedArray:
    """Through "jpeg" or "webp". Two channels get a black third, and those after the third are each taken for grey."""
    compress, quality, count = jpeg if codec == "jpeg" else _webp, checked_quality(quality), image.pixels.channels

    def through(pixels: Pixels) -> Pixels:
        return compress(image._with(pixels), quality).pixels

    def compressed(levels: Pixels) -> Pixels:
        if count < 2:
            return through(levels)
        rgb = picked_channels(levels, (2 % count, 1, 0))
        colours = picked_channels(through(rgb if count > 2 else looked_up(rgb, _FIRST_BLACK)), (2, 1, 0)[:count])
        if count <= 3:
            return colours
        parts = colours, *(through(picked_channels(levels, (channel,))) for channel in range(3, count))
        return image.with_pixels(np.concatenate([image._with(part) for part in parts], image.layout.index("C"))).pixels

    return image._with(on_levels(image.pixels, compressed))
