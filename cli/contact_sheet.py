"""Lays pictures out in a grid."""

from collections.abc import Sequence

from PIL import Image

GAP = 6


def contact_sheet(rows: Sequence[Sequence[Image.Image]], side: int) -> Image.Image:
    """Each picture is fitted, whole, into a square of `side` pixels."""
    pitch = side + GAP
    sheet = Image.new("RGB", (GAP + pitch * max(map(len, rows)), GAP + pitch * len(rows)), "white")
    for y, row in enumerate(rows):
        for x, picture in enumerate(row):
            width, height = (max(1, length * side // max(picture.size)) for length in picture.size)
            corner = (GAP + x * pitch + (side - width) // 2, GAP + y * pitch + (side - height) // 2)
            sheet.paste(picture.resize((width, height)), corner)
    return sheet
