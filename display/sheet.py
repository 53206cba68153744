"""Laying pictures out in a grid, with their captions."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

GAP = 10
_PAPER, _TITLE, _DETAIL = (244, 245, 247), (28, 32, 40), (104, 112, 126)
_TITLE_SIZE, _DETAIL_SIZE, _LEADING = 13, 11, 4
_MOST_LINES = 3
_NARROWEST_CAPTION = 72

Line = tuple[str, int, tuple[int, int, int]]
"""Text, size and colour."""


class Tile(NamedTuple):
    picture: PIL.Image.Image
    title: str = ""
    detail: str = ""


@functools.cache
def font(size: int) -> Any:
    """Pillow's own font has few letters beyond ASCII, so the system's come first."""
    for name in ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf"):
        with contextlib.suppress(OSError):
            return PIL.ImageFont.truetype(name, size)
    return PIL.ImageFont.load_default(size)


def _wrapped(text: str, size: int, width: int) -> list[str]:
    lines: list[str] = []
    for rest in (" ".join(paragraph[:400].split()) for paragraph in text.splitlines()):
        while rest:
            end = next((n - 1 for n in range(2, len(rest) + 1) if font(size).getlength(rest[:n]) > width), len(rest))
            if end < len(rest):  # before a word, else before a capital of a class's name
                breaks = [n for n in range(1, end + 1) if rest[n] == " "]
                end = (breaks or [n for n in range(1, end + 1) if rest[n].isupper()] or [end])[-1]
            lines.append(rest[:end])
            rest = rest[end:].lstrip()
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [lines[_MOST_LINES - 1][:-2] + "..."]
    return lines


def _lines(title: str, detail: str, width: int) -> list[Line]:
    parts = (title, _TITLE_SIZE, _TITLE), *((part, _DETAIL_SIZE, _DETAIL) for part in detail.splitlines())
    return [(line, size, colour) for text, size, colour in parts for line in _wrapped(text, size, width)]


def _height(lines: list[Line]) -> int:
    return sum(size + _LEADING for _, size, _ in lines) + (_LEADING if lines else 0)


def _write(sheet: PIL.Image.Image, lines: list[Line], centre: int, top: int) -> None:
    draw = PIL.ImageDraw.Draw(sheet)
    for text, size, colour in lines:
        top += size + _LEADING
        draw.text((centre, top), text, colour, font(size), "ms")


def sheet(tiles: Sequence[Tile], columns: int, footer: str = "") -> PIL.Image.Image:
    """A single picture without a caption gets no frame."""
    if len(tiles) == 1 and not (tiles[0].title or tiles[0].detail or footer):
        return tiles[0].picture
    columns = min(columns, len(tiles))
    width = max(tile.picture.width for tile in tiles)
    if any(tile.title or tile.detail for tile in tiles):
        width = max(width, _NARROWEST_CAPTION)
    rows = [tiles[start : start + columns] for start in range(0, len(tiles), columns)]
    captions = [[_lines(tile.title, tile.detail, width + GAP // 2) for tile in row] for row in rows]
    heights = [max(tile.picture.height for tile in row) for row in rows]
    pitches = [height + max(map(_height, row)) + GAP for height, row in zip(heights, captions, strict=True)]
    full_width = GAP + columns * (width + GAP)
    closing = _lines("", footer, full_width - GAP)
    page = PIL.Image.new("RGB", (full_width, GAP + sum(pitches) + _height(closing)), _PAPER)
    top = GAP
    for row, row_captions, height, pitch in zip(rows, captions, heights, pitches, strict=True):
        for column, (tile, lines) in enumerate(zip(row, row_captions, strict=True)):
            centre = GAP + column * (width + GAP) + width // 2
            page.paste(tile.picture, (centre - tile.picture.width // 2, top + (height - tile.picture.height) // 2))
            _write(page, lines, centre, top + height)
        top += pitch
    _write(page, closing, full_width // 2, top - GAP)
    return page
