"""Asking an image for its size."""

from typing import Any

from ..engine.border import adjust_input


@adjust_input
def get_size(inpt: Any) -> list[int]:
    """The height and width.

    >>> F.get_size(np.zeros((4, 6, 3)))
    [4, 6]
    """
    return list(inpt._size())


@adjust_input
def get_num_channels(inpt: Any) -> int:
    """The number of channels; 1 if there is no channel axis.

    >>> F.get_num_channels(PIL.Image.new("RGBA", (6, 4)))
    4
    """
    return int(inpt.pixels.channels)


@adjust_input
def get_dimensions(inpt: Any) -> list[int]:
    """The number of channels, the height and the width.

    >>> F.get_dimensions(torch.zeros(8, 3, 4, 6))
    [3, 4, 6]
    """
    return [inpt.pixels.channels, *inpt._size()]


@adjust_input
def get_image_size(inpt: Any) -> list[int]:
    """The width and height: the reverse of `get_size`.

    >>> F.get_image_size(np.zeros((4, 6, 3)))
    [6, 4]
    """
    return list(inpt._size()[::-1])


@adjust_input
def get_num_frames(inpt: Any) -> int:
    """The length of a video's time axis, which is the last before those of one image.

    >>> F.get_num_frames(torch.zeros(2, 8, 3, 4, 6))
    8
    """
    if not inpt.pixels.batch:
        raise TypeError(f"a video needs an axis for its frames, got one image of shape {inpt.shape} ({inpt.layout})")
    return int(inpt.pixels.batch[-1])
