"""The primitive that a chain begins with when its image is still in a file. Lowering it decodes the region needed."""

from typing import Any

from ...core.pillow import MODES, PillowContainer, open_pillow
from ...core.pixels import Memory, Pixels
from ..primitives.primitive import Primitive, Region, Stages, lowers
from .image_file import watch
from .jpeg_planes import Planes, decoded_planes, memory_of, shrunk
from .lazy_image import LazyImage

_REGION_MODES = {1: ("L", "RGB"), 3: ("RGB",), 4: ()}
"""For each number of components, the modes that need no conversion by Pillow."""


class Encoded(Primitive):
    """An image that is yet to be decoded, with each side divided by `shrink`. Until then it has no source."""

    __slots__ = ("container", "decoded", "drafts", "file", "image", "shared", "shrink")

    def __init__(self, image: LazyImage, shrink: int = 1) -> None:
        self.image, self.file, self.shrink, self.batch = image, image._file, shrink, ()
        self.container, (self.dtype, self.channels) = PillowContainer(self.file.mode, image), MODES[self.file.mode]
        self.height, self.width = shrunk(self.file.height, shrink), shrunk(self.file.width, shrink)
        self.drafts: dict[int, Encoded] = {}
        self.shared = False
        """Whether several results will read it, so that it is best decoded once, whole."""
        self.forget()

    def shrunk_by(self, shrink: int) -> "Encoded":
        small = self.drafts.setdefault(shrink, Encoded(self.image, shrink))
        small.shared = self.shared
        return small

    def forget(self) -> None:
        """Let go of what was decoded. No program that reads it may run after this."""
        self.decoded: list[tuple[Memory | Planes, Region]] = []
        self.source = None  # type: ignore[assignment]

    def holding(self, region: Region) -> tuple[Memory, Region]:
        """Memory with the region's pixels, and where in it they are. It lasts as long as this object."""
        pixels, place = self.covering(region)
        if isinstance(pixels, Memory):
            return pixels, place
        memory = memory_of(pixels.in_colour(region, self.channels))
        self.decoded.insert(0, (memory, region))
        return memory, (0, 0, *region[2:])

    def whole(self) -> Memory:
        return self.holding((0, 0, self.height, self.width))[0]

    def covering(self, region: Region) -> tuple[Memory | Planes, Region]:
        """As `holding`, but of a JPEG file it may give planes, which a program turns into RGB as it reads them."""
        top, left, height, width = region
        for pixels, (first_row, first_column, rows, columns) in self.decoded:
            y, x = top - first_row, left - first_column
            if 0 <= y <= rows - height and 0 <= x <= columns - width:
                return pixels, (y, x, height, width) if isinstance(pixels, Memory) else region
        whole = 0, 0, self.height, self.width
        wanted = whole if self.shared or self.decoded else region
        if cached := self.file.from_cache(wanted, self.shrink):
            self.decoded.append(cached)
            return self.covering(region)
        part = self._by_our_decoder(wanted)
        self.decoded.append((self._by_pillow(), whole) if part is None else (part, wanted))
        return self.covering(region)

    def _by_our_decoder(self, region: Region) -> Memory | Planes | None:
        file, header, turn = self.file, self.file.jpeg, self.file.orientation
        if header is None or file.mode not in _REGION_MODES[header.components]:
            return None
        stored = turn.stored_region(region, self.height, self.width)
        planes = decoded_planes(file.data, header, stored, self.shrink, self.channels)
        if planes is None:
            return None
        if watch.on_decode is not None:
            watch.on_decode("pixmill", file, region[2], region[3], self.shrink)
        return planes if turn.method is None else memory_of(turn.view(planes.in_colour(stored, self.channels)))

    def _by_pillow(self) -> Memory:
        """The image stays lazy, unless a result will ask for its palette, which Pillow keeps with the pixels."""
        loads = self.shrink == 1 and (self.image._im is not None or self.file.mode in ("P", "PA"))
        return open_pillow(self.image if loads else self.image._decoded(self.shrink))


@lowers(Encoded)
def _encoded(self: Encoded, region: Region, stages: Stages) -> Region:
    pixels, region = self.covering(region)
    self.source = pixels if isinstance(pixels, Memory) else pixels.lower(region, stages)
    return region


def shared(image: Any) -> Any:
    """A tagged image, which several results are about to read."""
    if type(image.pixels) is Encoded:
        image.pixels.shared = True
    return image


def encoded_source(pixels: Pixels) -> Encoded | None:
    """The file that a chain begins with, if it does."""
    while type(pixels) is not Encoded and pixels.source is not None:
        pixels = pixels.source
    return pixels if type(pixels) is Encoded else None
