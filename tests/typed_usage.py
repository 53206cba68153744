"""A user's file, for mypy alone: `make lint` checks it. Each ignored error must occur, or the comment is an error."""

import numpy as np
import torch

import pixmill
from pixmill import functional as F
from pixmill import transforms as T

image = np.zeros((3, 40, 60), np.uint8)

F.resize(image, [20, 30], "bicubic", antialias=False, layout="CHW", device="cpu")
F.hflip(image, device=torch.device("cpu"))
F.resize_image(image, 20, layout="CHW")
F.resize_mask(mask=image, size=20)
F.resize(image, "small", layout="CHW")  # type: ignore[arg-type]
F.resize(image, 20, antialiasing=True)  # type: ignore[call-arg]
F.resize(image, 20, layout=3)  # type: ignore[arg-type]
F.crop_video(image, 1, 2, 3)  # type: ignore[call-arg]

steps: list[T.Transform] = [T.Resize(20, layout="CHW"), T.RandomHorizontalFlip(device="gpu"), T.ToImage(device="cpu")]
pipeline: torch.nn.Module = T.Compose(steps, layout="CHW", device="cpu")
T.Compose(steps).record(image, generator=torch.Generator())
T.RandomResizedCrop.get_params(image, (0.5, 1), (1, 1))
T.Resize("small")  # type: ignore[arg-type]
T.Resize(20, devise="cpu")  # type: ignore[call-arg]


class Thumbnail(T.Resize):
    def __init__(self) -> None:
        super().__init__(64, layout="CHW")


@pixmill.adjust_input
def top(image: object, rows: int, layout: str | None = None) -> object:
    return F.slice(image, [0], [rows], axis_names="H")


top(image, 2, layout="CHW")
top(image, "two")  # type: ignore[arg-type]
