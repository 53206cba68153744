"""`show`: any image, batch or sample as one picture."""

from collections.abc import Sequence
from typing import Any

import PIL.Image

from ..core import arguments
from ..core.layouts import check_layout
from ..functional.values import per_channel
from .gallery import Gallery, Names
from .rasters import Rendering
from .scenes import Scene, grouped_scenes
from .screen import presented


def checked_scenes(value: Any, layout: str | None, what: str) -> list[list[Scene]]:
    groups = grouped_scenes(value, None if layout is None else check_layout(layout))
    if not any(groups):
        raise TypeError(
            f"{what} must hold an image: a PIL image, or a tensor or NumPy array of 2 or more axes; got {value!r:.80}"
        )
    return groups


def common_length(groups: list[list[Scene]]) -> int | None:
    """The length of a row, if the groups make good rows."""
    lengths = set(map(len, groups))
    return lengths.pop() if len(groups) > 1 and len(lengths) == 1 and 1 < len(groups[0]) <= 10 else None


def _checked_titles(titles: Any, count: int) -> list[str]:
    titles = [titles] if isinstance(titles, str) else titles
    if not arguments.is_sequence(titles):
        raise TypeError(f"titles must be a string, a sequence of strings or None, got {titles!r}")
    if len(titles) != count:
        raise ValueError(f"titles must have one entry for each of the {count} images, got {len(titles)}")
    return [str(title) for title in (titles.tolist() if hasattr(titles, "tolist") else titles)]


def show(
    *inputs: Any,
    titles: str | Sequence[str] | None = None,
    names: Names = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    value_range: Sequence[float] | None = None,
    percentiles: Sequence[float] | None = None,
    bands: int | Sequence[int] | None = None,
    alpha: bool = False,
    columns: int | None = None,
    size: int | None = None,
    layout: str | None = None,
    display: bool = True,
) -> PIL.Image.Image:
    """Display images, batches or samples, with their masks, boxes, keypoints and labels, and return the picture.

    It appears in the notebook, or from a terminal in the system's viewer, unless `display` is False. `names` turns
    labels into words. `mean` and `std` undo a `Normalize`; without them, values that no screen can show are stretched.
    `value_range` gives the values for black and white, or `percentiles` finds them in each band. `bands` picks one
    channel, or three for red, green and blue. A fourth channel is opacity only in a PIL image, or with `alpha`. Each
    image gets a square of `size` pixels. A detector's plain "boxes", "labels" and "scores" are drawn too.

    | input | picture |
    |---|---|
    | a batch, a clip or a list | a grid of the first 64; a list of equal lists gives a row for each |
    | a dict of images | each under its key; an unmarked array that may be a matrix, boxes or keypoints is left out |
    | labels: a second item, or under a key such as "labels" | written on the boxes, or else under the image |
    | plain integers (N, H, W) beside a batch of N images | its masks |
    | a mask of one channel | a colour for each label, none for 0, and light grey for 255 |
    | a mask of several channels | a colour for each object, the same as its box's |
    | 2 channels, or 4 and more | a grey picture of each |
    | NaN, infinity | magenta |

    >>> boxes = pixmill.Boxes([[20, 20, 90, 70]], "XYXY", (200, 300))
    >>> picture = pixmill.show(torch.rand(3, 200, 300), {"boxes": boxes, "labels": [1]}, names=["cat", "dog"])
    >>> picture.save("sample.png")
    >>> picture.size
    (300, 200)
    """
    gallery = Gallery(columns, size, names, Rendering(value_range, percentiles, bands, alpha))
    display = arguments.flag("display", display)
    normalization = None
    if mean is not None or std is not None:
        normalization = per_channel("mean", 0 if mean is None else mean), per_channel("std", 1 if std is None else std)
    groups = checked_scenes(inputs[0] if len(inputs) == 1 else inputs, layout, "show's input")
    scenes = [scene for group in groups for scene in group]
    headings = [scene.title for scene in scenes] if titles is None else _checked_titles(titles, len(scenes))
    for scene, heading in zip(scenes, headings, strict=True):
        gallery.add(scene, normalization, heading)
    return presented(gallery.picture(common_length(groups)), display)
