"""The images to time, and the containers that they come in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from pixmill.cli.photos import open_rgb

PIL, NUMPY, CHW, CHANNELS_LAST = "PIL", "NumPy", "CHW", "channels-last"

# Each takes an HWC array.
CONTAINERS: dict[str, Callable[[np.ndarray], Any]] = {
    PIL: Image.fromarray,
    NUMPY: lambda pixels: pixels,
    CHW: lambda pixels: torch.from_numpy(pixels).permute(2, 0, 1).contiguous(),
    CHANNELS_LAST: lambda pixels: torch.from_numpy(pixels).permute(2, 0, 1),
}


@dataclass(frozen=True)
class Inputs:
    """How a row's images are made from the photos."""

    size: tuple[int, int] | None = None  # Width and height; None keeps each photo's own.
    limit: int | None = None
    repeats: int = 1  # Lengthens a pass that would be too short to time.
    float32: bool = False

    def by_container(self, photos: Sequence[Image.Image]) -> dict[str, list[Any]]:
        arrays = [np.array(photo.resize(self.size or photo.size)) for photo in photos[: self.limit]]
        if self.float32:
            arrays = [pixels / np.float32(255) for pixels in arrays]
        return {
            name: [wrap(pixels) for pixels in arrays] * self.repeats
            for name, wrap in CONTAINERS.items()
            if not (self.float32 and name == PIL)  # Pillow has no float RGB mode.
        }


PHOTOS = Inputs()
FLOAT_PHOTOS = Inputs(float32=True)
THUMBNAILS = Inputs((32, 32), repeats=8)
TWELVE_MEGAPIXELS = Inputs((4000, 3000), limit=4)


def camera_files(paths: Sequence[Path], folder: str) -> list[Path]:
    """Enlarged photos are smooth, and decode too easily. With grain they take about 3 MB, as a phone's do."""
    files, grain = [], np.random.default_rng(0).integers(-5, 6, (3000, 4000, 1), np.int16)
    for number, path in enumerate(paths[:8]):
        pixels = np.asarray(open_rgb(path).resize((4000, 3000))) + grain
        files.append(Path(folder, f"{number}.jpg"))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(files[-1], quality=90)
    return files
