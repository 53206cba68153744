"""The ways to interpolate, and the names that callers have for them."""

import enum
from typing import Any

from .enums import SharedEnum


class InterpolationMode(SharedEnum):
    """How to compute a value between pixels. The members equal torchvision's, and each library takes the other's.

    >>> from pixmill.transforms import InterpolationMode
    >>> InterpolationMode("nearest-exact")
    <InterpolationMode.NEAREST_EXACT: 'nearest-exact'>
    """

    NEAREST = "nearest"
    NEAREST_EXACT = "nearest-exact"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"
    BOX = "box"
    HAMMING = "hamming"
    LANCZOS = "lanczos"


Interpolation = str | InterpolationMode | int
_NAMES = tuple(mode.value for mode in InterpolationMode)
_PILLOW_CODES = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")

CV_NEAREST, CV_LINEAR, CV_CUBIC, CV_AREA, CV_LANCZOS, CV_NEAREST_EXACT = OPENCV_FILTERS = tuple(
    f"opencv-{name}" for name in ("nearest", "linear", "cubic", "area", "lanczos", "nearest-exact")
)
"""OpenCV's filters, for the albumentations dialect. They blend a mask too, and only `CV_AREA` antialiases."""


def interpolation_name(value: Any) -> str:
    """The string for our enum, torchvision's, a string or Pillow's integer."""
    if type(value) is InterpolationMode:
        return value._value_
    name = value._value_ if isinstance(value, enum.Enum) else value
    if isinstance(name, str) and name in _NAMES:
        return name
    if isinstance(name, int) and not isinstance(name, bool) and 0 <= name < len(_PILLOW_CODES):
        return _PILLOW_CODES[name]
    raise ValueError(
        f"interpolation must be an InterpolationMode, one of the strings {_NAMES} "
        f"or one of Pillow's integers 0 to 5; got {value!r}"
    )


def stored_interpolation(value: Any) -> Interpolation:
    """`value` checked, as a transform keeps it: another library's enum becomes ours, so a pickle does not need it."""
    name = interpolation_name(value)
    return value if type(value) in (str, int) else InterpolationMode(name)
