"""Draws the README's picture of results, and its chart of the first table in docs/performance.md.

The photos come with scikit-image, whose documentation gives them as in the public domain or CC0.
"""

import re
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import torch

import pixmill
from pixmill import albumentations as A
from pixmill import transforms as T
from pixmill.cli.photos import open_rgb, sample_photos

DOCS = Path(__file__).parents[1] / "docs"
_SIDE = 140
_OBJECTS = {"astronaut": (150, 20, 300, 200), "chelsea": (90, 20, 370, 290), "coffee": (170, 15, 415, 300)}
_ROW, _LABELS, _LONGEST_BAR = 22, 440, 300


def results():
    photos = {path.stem: open_rgb(path) for path in sample_photos() if path.stem in _OBJECTS}
    samples = [
        (photo, {"boxes": pixmill.Boxes([_OBJECTS[name]], "XYXY", photo.size[::-1]), "labels": [label]})
        for label, (name, photo) in enumerate(photos.items())
    ]
    torch.manual_seed(2)
    cat, crop = photos["chelsea"], T.RandomResizedCrop(_SIDE, (0.4, 1))
    bent = A.Compose([A.Resize(_SIDE, _SIDE), A.GridDistortion(p=1), A.CLAHE((3, 3), p=1)])
    shown = {
        "RandomResizedCrop": crop(cat),
        "ColorJitter": T.Compose([crop, T.ColorJitter(0.4, 0.4, 0.4, 0.2)])(cat),
        "RandAugment": T.Compose([crop, T.RandAugment(3, 20)])(cat),
        "albumentations": bent(image=np.array(photos["coffee"]))["image"],
        "Mosaic": T.Mosaic(_SIDE, samples, center_range=(0.5, 0.5))(*samples[0]),
    }
    names = ["person", "cat", "cup"]
    return pixmill.show(*shown.values(), titles=list(shown), names=names, columns=5, size=_SIDE, display=False)


def chart():
    table = (DOCS / "performance.md").read_text(encoding="utf-8").split("\n## ")[1]
    rows = re.findall(r"^\| (.+?) \| (.+?) \| ([\d.]+)x \|", table.replace("`", ""), re.MULTILINE)
    unit, shapes = _LONGEST_BAR / max(float(row[2]) for row in rows), []
    for place, (work, peer, ratio) in enumerate(rows):
        top, length = 6 + place * _ROW, round(float(ratio) * unit)
        shapes += [
            f'<text x="{_LABELS - 8}" y="{top + 13}" text-anchor="end">{escape(f"{work}, against {peer}")}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{length}" height="16" fill="#2a6fb0"/>',
            f'<text x="{_LABELS + length + 6}" y="{top + 13}">{ratio}x</text>',
        ]
    size = f'width="{_LABELS + _LONGEST_BAR + 50}" height="{len(rows) * _ROW + 6}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    results().save(DOCS / "results.jpg", quality=88)
    (DOCS / "speed.svg").write_text(chart(), encoding="utf-8", newline="\n")
