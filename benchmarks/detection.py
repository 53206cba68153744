"""YOLO's training recipe, from four JPEG files to a 640 x 640 tensor with boxes, beside one in OpenCV and NumPy."""

import random
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

import pixmill
from pixmill import transforms as T
from pixmill.cli.photos import open_rgb

from .report import print_header, print_row
from .targets import Verdict
from .timing import Contestant, seconds_per_image

_SIDE, _GREY, _OBJECTS, _TARGET = 640, 114, 7, 3
_SHIFT, _SCALES, _HSV = 0.1, (0.5, 1.5), (0.015, 0.7, 0.4)


class _Files:
    """Each file with a few boxes, as shares of its width and height, and their labels."""

    def __init__(self, paths: Sequence[Path]) -> None:
        corners = np.sort(np.random.default_rng(0).random((len(paths), _OBJECTS, 2, 2), np.float32), 2)
        self.paths, self.boxes, self.labels = paths, corners.reshape(-1, _OBJECTS, 4), np.arange(_OBJECTS)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Any:
        image = pixmill.open_image(self.paths[index])
        boxes = pixmill.Boxes(self.boxes[index] * np.float32(image.size * 2), "XYXY", image.size[::-1])
        return image, {"boxes": boxes, "labels": self.labels}


def with_pixmill(files: _Files) -> Any:
    pipeline = T.Compose(
        [
            T.Mosaic(2 * _SIDE, files, fill=_GREY),
            T.RandomAffine(0, (_SHIFT, _SHIFT), _SCALES, interpolation="bilinear", fill=_GREY, size=_SIDE),
            T.RandomShiftHSV(hue_shift=180 * _HSV[0], sat_gain=_HSV[1], val_gain=_HSV[2], p=1),
            T.RandomHorizontalFlip(),
            T.SanitizeBoundingBoxes(min_size=2),
            T.ToImage(),
        ]
    )
    return lambda index: pipeline(*files[index])


def with_opencv(cv2: Any, files: _Files) -> Any:
    def mosaic(index: int) -> tuple[np.ndarray, np.ndarray]:
        canvas, boxes = np.full((2 * _SIDE, 2 * _SIDE, 3), _GREY, np.uint8), []
        y, x = (int(random.uniform(0.5, 1.5) * _SIDE) for _ in range(2))
        for quarter, each in enumerate([index, *random.choices(range(len(files)), k=3)]):
            image = cv2.imread(str(files.paths[each]))
            rows, columns = (round(side * _SIDE / max(image.shape[:2])) for side in image.shape[:2])
            image = image if (rows, columns) == image.shape[:2] else cv2.resize(image, (columns, rows))
            top, left = y if quarter & 2 else y - rows, x if quarter & 1 else x - columns
            part = canvas[max(top, 0) : top + rows, max(left, 0) : left + columns]
            part[:] = image[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]]
            boxes.append(files.boxes[each] * ((columns, rows) * 2) + (left, top) * 2)
        return canvas, np.concatenate(boxes).clip(0, 2 * _SIDE)

    def recipe(index: int) -> Any:
        (image, boxes), scale = mosaic(index), random.uniform(*_SCALES)
        x, y = ((0.5 + random.uniform(-_SHIFT, _SHIFT) - scale) * _SIDE for _ in range(2))
        image = cv2.warpAffine(image, np.array([[scale, 0, x], [0, scale, y]]), (_SIDE,) * 2, borderValue=(_GREY,) * 3)
        boxes = (boxes * scale + (x, y) * 2).clip(0, _SIDE)
        hue, saturation, value = (random.uniform(-most, most) for most in _HSV)
        levels = np.arange(256)
        tables = (levels + 180 * hue) % 180, levels * (1 + saturation), levels * (1 + value)
        planes = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2HSV))  # quicker than one table of three channels
        planes = list(map(cv2.LUT, planes, np.clip(tables, 0, 255).astype(np.uint8)))
        image = cv2.cvtColor(cv2.merge(planes), cv2.COLOR_HSV2RGB)
        if random.random() < 0.5:
            image, boxes[:, ::2] = cv2.flip(image, 1), _SIDE - boxes[:, 2::-2]
        kept = (boxes[:, 2:] - boxes[:, :2] >= 2).all(1)
        tensor = torch.from_numpy(np.ascontiguousarray(image.transpose(2, 0, 1)))
        return tensor, {"boxes": boxes[kept], "labels": np.tile(files.labels, 4)[kept]}

    return recipe


def _like_coco(paths: Sequence[Path], folder: str) -> list[Path]:
    """Files whose longer side is 640 already, so that neither recipe resizes."""
    files = [Path(folder, f"{number}.jpg") for number in range(len(paths))]
    for path, file in zip(paths, files, strict=True):
        photo = open_rgb(path)
        photo.resize([round(side * _SIDE / max(photo.size)) for side in photo.size]).save(file, quality=95)
    return files


def measure_detection(paths: Sequence[Path], peers: Mapping[str, ModuleType], passes: int) -> list[Verdict]:
    note = "Milliseconds a sample: a mosaic of four files, an affine warp to 640 x 640, HSV and a flip, with boxes."
    print_header("Detection", note, ["files", "pixmill", "OpenCV and NumPy", "ratio"])
    cv2, verdicts = peers.get("OpenCV"), []
    with tempfile.TemporaryDirectory() as folder:
        for name, files in ("the photos", _Files(paths)), ("resized to 640", _Files(_like_coco(paths, folder))):
            recipes = {"pixmill": with_pixmill(files)} | ({"OpenCV": with_opencv(cv2, files)} if cv2 else {})
            seconds = seconds_per_image(
                {key: Contestant(call, range(len(files))) for key, call in recipes.items()}, passes
            )
            ratio = seconds["OpenCV"] / seconds["pixmill"] if cv2 else None
            compared = [f"{seconds['OpenCV'] * 1e3:.2f}", f"{ratio:.2f}x"] if ratio else ["", "needs OpenCV"]
            print_row([name, f"{seconds['pixmill'] * 1e3:.2f}", *compared])
            met = ratio >= _TARGET if ratio else None
            verdicts.append(Verdict(f"YOLO's recipe, {name}", f"{_TARGET}x OpenCV and NumPy", compared[1], met))
    return verdicts
