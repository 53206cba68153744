"""Drawing a scene's masks, boxes, keypoints and labels. It is done at the size shown, so that lines stay sharp."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageColor
import PIL.ImageDraw

from .scenes import Scene
from .sheet import font

Colour = tuple[int, ...]
PALETTE: list[Colour] = [
    PIL.ImageColor.getrgb(colour)
    for colour in (
        *("#ffc933", "#2fc4ff", "#ff5c8a", "#45e08a", "#b58cff", "#ff8f3d"),
        *("#3ee0d0", "#c8f04a", "#7d9bff", "#ff7ae8", "#e0b089"),
    )
]
_IGNORED, _IGNORED_COLOUR = 255, (225, 225, 225)
_MASK_OPACITY = 0.42
_INK = (20, 22, 28)
_FINE = 3  # Pillow does not smooth lines, so they are drawn this many times larger
_FAR = 8  # canvases: Pillow takes time for the part of a line that is outside


def colour_of(label: Any) -> Colour:
    return PALETTE[(label if isinstance(label, int) else zlib.crc32(str(label).encode())) % len(PALETTE)]


def object_labels(scene: Scene, count: int) -> list[Any]:
    return scene.labels if len(scene.labels) == count else list(range(count))


def _tint(pixels: np.ndarray, share: np.ndarray, colour: Colour) -> None:
    """Blends by `share`, and outlines where it is over a half."""
    inside = share > 0.5
    around = np.pad(inside, 1, "edge")
    rim = inside & ~(around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:])
    covered = share > 0
    opacity = np.where(rim, 0.9, share * _MASK_OPACITY)[covered, None]
    pixels[covered] += opacity * (np.array(colour) - pixels[covered])


def _with_masks(picture: PIL.Image.Image, scene: Scene) -> PIL.Image.Image:
    pixels = np.asarray(picture, np.float32).copy()
    for mask in (mask for mask in scene.masks if mask.size):
        rows, columns = (
            ((np.arange(n) + 0.5) * m / n).astype(int) for n, m in zip(pixels.shape, mask.shape[1:], strict=False)
        )
        layers = np.nan_to_num(mask[:, rows[:, None], columns].astype(np.float64))
        one_object = len(scene.labels) == 1 and any(len(boxes) == 1 for boxes in scene.boxes)
        if len(layers) > 1 or one_object or (layers % 1).any():
            for layer, label in zip(layers, object_labels(scene, len(layers)), strict=True):
                _tint(pixels, layer.clip(0, 1), colour_of(label))
        else:
            labels = np.unique(layers[layers != 0])
            for label in labels:
                ignored = label == _IGNORED and len(labels) > 1
                _tint(pixels, layers[0] == label, _IGNORED_COLOUR if ignored else colour_of(int(label)))
    return PIL.Image.fromarray(pixels.round().astype(np.uint8))


def _outlines(size: tuple[int, int], scene: Scene) -> PIL.Image.Image:
    layer = PIL.Image.new("RGBA", (size[0] * _FINE, size[1] * _FINE))
    draw, scale = PIL.ImageDraw.Draw(layer), np.array(layer.size)
    width = _FINE * (2 if max(size) > 128 else 1)
    for boxes in scene.boxes:
        for corners, label in zip(boxes, object_labels(scene, len(boxes)), strict=True):
            if np.isfinite(corners).all():
                points = (corners.clip(-_FAR, _FAR) * scale)[[0, 1, 2, 3, 0, 1]]
                draw.line(points.reshape(-1).tolist(), colour_of(label), width, "curve")
    for groups in scene.keypoints:
        for points, label in zip(groups, object_labels(scene, len(groups)), strict=True):
            for centre in points[(np.abs(points) < _FAR).all(-1)] * scale:
                draw.ellipse([*(centre - 2 * width), *(centre + 2 * width)], colour_of(label), _INK, _FINE)
    return layer.resize(size, PIL.Image.Resampling.BOX)


def _write_labels(picture: PIL.Image.Image, scene: Scene, name_of: Callable[[Any], str]) -> None:
    draw, letters, height = PIL.ImageDraw.Draw(picture), font(11), 14
    for boxes in scene.boxes:
        words = [list(map(name_of, scene.labels)), [f"{score:.2f}" for score in scene.scores]]
        captions = zip(*(column for column in words if len(column) == len(boxes)), strict=True)
        for corners, label, caption in zip(boxes, object_labels(scene, len(boxes)), captions, strict=False):
            if np.isfinite(corners).all() and (corners.max(0) > 0).all() and (corners.min(0) < 1).all():
                text = " ".join(" ".join(word.split())[:40] for word in caption)
                width = draw.textlength(text, letters) + 6
                x, y = (min(corners.tolist(), key=lambda corner: corner[::-1]) * np.array(picture.size)).round()
                x, y = max(min(x - 1, picture.width - width), 0), y - height if y >= height else max(y, 0)
                draw.rectangle((x, y, x + width, y + height - 1), colour_of(label))
                draw.text((x + 3, y + height // 2), text, _INK, letters, "lm")


def annotated(picture: PIL.Image.Image, scene: Scene, name_of: Callable[[Any], str]) -> PIL.Image.Image:
    """`picture` is the scene's, in RGB and at any size."""
    picture = _with_masks(picture, scene) if scene.masks else picture.copy()
    if scene.boxes or scene.keypoints:
        layer = _outlines(picture.size, scene)
        picture.paste(layer, mask=layer)
        _write_labels(picture, scene, name_of)
    return picture
