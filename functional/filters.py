"""Blurs, the median and sharpness."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ..core import arguments
from ..core.dtypes import FLOAT32, UINT8
from ..core.open_numbers import RADIANS, clamped, cos, either, larger, settled, sin, smaller
from ..core.pixels import Pixels
from ..core.roles import MASK
from ..engine.border import adjust_input
from ..engine.primitives.stencils import Median, box_blurred, convolved, gaussian_blurred, gaussian_weights, sharpened
from ..engine.primitives.values import Shift, cast
from ..engine.tagged import TaggedArray
from ..engine.torch_ops.learned import is_learned, number_or_learned, with_learned_blur
from .modes import with_colours_changed
from .values import multiplied

LARGEST_KERNEL = 255
"""Of the median and of the filters that are not separable."""
MOST_LIGHTNESS = 1e6
"""With more, sharpened levels might not fit an int32."""
_RING = [offset for offset in itertools.product((-1, 0, 1), repeat=2) if any(offset)]


def checked_kernel_size(kernel_size: Any) -> tuple[int, int]:
    width, height = arguments.height_and_width("kernel_size", kernel_size)
    if not width & height & 1:
        raise ValueError(f"kernel_size must be odd and positive, got {kernel_size!r}")
    return width, height


def checked_box_size(kernel_size: Any) -> tuple[int, int]:
    width, height = checked_kernel_size(kernel_size)
    if larger(width, height) > arguments.MOST_REPEATS:
        raise ValueError(f"kernel_size must be at most {arguments.MOST_REPEATS}, got {kernel_size!r}")
    return width, height


def checked_side(kernel_size: Any) -> int:
    return checked_kernel_size(arguments.integer("kernel_size", kernel_size, 1, LARGEST_KERNEL))[0]


def checked_sigmas(sigma: Any, number: Callable[[str, Any], Any] = arguments.number) -> tuple[float, float]:
    given = sigma if type(sigma) is list or arguments.is_sequence(sigma) else [sigma]
    if len(given) not in (1, 2):
        raise ValueError(f"sigma must be a number or a sequence of one or two numbers, got {sigma!r}")
    first, last = number("sigma", given[0]), number("sigma", given[-1])
    if any(not is_learned(each) and each <= 0 for each in (first, last)):
        raise ValueError(f"sigma must be positive, got {sigma!r}")
    return first, last


def _blended(name: str, image: TaggedArray, blend: Callable[..., Pixels], *settings: Any) -> TaggedArray:
    """`image` after `blend(pixels, *settings)`, a filter that mixes neighbours in every channel."""
    container = image.container
    if container.role is MASK or container.mode in ("P", "PA"):
        given = f"a PIL image of mode {container.mode}; convert it to RGB first" if container.mode else "a mask"
        raise TypeError(f"{name} cannot blend labels or palette indices, got {given}")
    pixels = blend(image.pixels, *settings)
    if container.mode == "1":
        pixels = cast(multiplied(cast(Shift(pixels, -7), FLOAT32), 255), UINT8)
    return TaggedArray(pixels, container)


@adjust_input
def gaussian_blur(inpt: Any, kernel_size: int | Sequence[int], sigma: float | Sequence[float] | None = None) -> Any:
    """Blur each channel, mirroring the image at its borders.

    `kernel_size` (odd) and `sigma` are one value, or (across, down). `sigma` defaults to 0.15 * kernel_size + 0.35.

    >>> F.gaussian_blur(np.array([[0, 0, 255, 0, 0]], np.uint8), [3, 1])
    array([[  0,  61, 133,  61,   0]], dtype=uint8)
    """
    x_size, y_size = checked_kernel_size(kernel_size)
    sigmas = (x_size * 0.15 + 0.35, y_size * 0.15 + 0.35) if sigma is None else checked_sigmas(sigma, number_or_learned)
    height, width = inpt._size()
    if x_size > 2 * width or y_size > 2 * height:
        if 0 in inpt.shape:
            return inpt
        raise ValueError(
            f"kernel_size must be less than twice the image's width and height, {(width, height)}; got {kernel_size!r}"
        )
    blurred = with_learned_blur if is_learned(*sigmas) else gaussian_blurred
    return _blended("gaussian_blur", inpt, blurred, x_size, y_size, *sigmas)


@adjust_input
def box_blur(inpt: Any, kernel_size: int | Sequence[int]) -> Any:
    """The mean of a rectangle around each pixel, mirroring the image at its borders.

    `kernel_size` (odd) is one value, or (across, down).

    >>> F.box_blur(np.array([[0, 0, 255, 0, 0]], np.uint8), [3, 1])
    array([[ 0, 85, 85, 85,  0]], dtype=uint8)
    """
    return _blended("box_blur", inpt, box_blurred, *checked_box_size(kernel_size))


@adjust_input
def median_blur(inpt: Any, kernel_size: int) -> Any:
    """The median of a square around each pixel, repeating the image's edges. It removes specks and keeps outlines.

    `kernel_size` is odd, and at most 255. No new values appear, so it also smooths a mask.

    >>> F.median_blur(np.array([[10, 255, 10, 80, 80]], np.uint8), 3)
    array([[10, 10, 80, 80, 80]], dtype=uint8)
    """
    pixels, container, radius = inpt.pixels, inpt.container, checked_side(kernel_size) // 2
    if container.mode in ("P", "PA") and container.role is not MASK:
        given = f"a PIL image of mode {container.mode}; convert it to RGB first"
        raise TypeError(f"median_blur cannot rank palette indices, got {given}")
    return inpt._copied() if radius == 0 else TaggedArray(Median(pixels, radius), container)


@adjust_input
def motion_blur(
    inpt: Any, kernel_size: int, angle: float = 0.0, direction: float = 0.0, shift: Sequence[float] = (0.0, 0.0)
) -> Any:
    """The mean along a line through each pixel, mirroring the image at its borders.

    The line is `kernel_size` pixels long (odd, at most 255), and points `angle` degrees counter-clockwise from the
    right. A `direction` towards 1 shortens its rear half, and one towards -1 its front half. `shift` moves it by
    (across, down) pixels, within the kernel's square.

    >>> F.motion_blur(np.array([[0, 0, 255, 0, 0]], np.uint8), 3)
    array([[ 0, 85, 85, 85,  0]], dtype=uint8)
    """
    radius, radians = settled(checked_side(kernel_size)) // 2, arguments.number("angle", angle) * RADIANS
    direction = arguments.number("direction", direction, -1, 1)
    x_shift, y_shift = arguments.number_pair("shift", shift, -LARGEST_KERNEL, LARGEST_KERNEL)
    start, stop = -radius * (1 - larger(direction, 0)), radius * (1 + smaller(direction, 0))
    step, axes = (stop - start) / max(2 * radius, 1), ((-sin(radians), y_shift), (cos(radians), x_shift))
    points = [
        tuple(clamped(round(radius + slope * distance + moved), 0, 2 * radius) - radius for slope, moved in axes)
        for distance in (*(start + index * step for index in range(2 * radius)), stop)
    ]
    # A pixel counts once, however many points fall in it.
    counts = [1, *(either((y != down) | (x != across), 1, 0) for (y, x), (down, across) in itertools.pairwise(points))]
    weight = 1 / sum(counts)
    return _blended("motion_blur", inpt, convolved, radius, points, [count * weight for count in counts])


def square_gaussian_blur(image: TaggedArray, kernel_size: int, sigma: float) -> TaggedArray:
    """As `gaussian_blur`, but the kernel may be larger than the image, and `sigma` 0."""
    size = arguments.integer("kernel_size", kernel_size, 1, arguments.MOST_REPEATS + 1)
    sigma = arguments.number("sigma", sigma, 0)
    return _blended("gaussian_blur", image, gaussian_blurred, size, size, sigma, sigma)


def laplacian_sharpen(image: TaggedArray, alpha: float, lightness: float) -> TaggedArray:
    """`alpha` of the way from the image to its 3 x 3 Laplacian plus `lightness` times the image."""
    alpha, lightness = (
        arguments.number("alpha", alpha, 0, 1),
        arguments.number("lightness", lightness, 0, MOST_LIGHTNESS),
    )
    weights = [-alpha] * 8 + [1 - alpha + alpha * (8 + lightness)]
    return _blended("sharpening", image, convolved, 1, [*_RING, (0, 0)], weights)


def unsharp_mask(image: TaggedArray, alpha: float, kernel_size: int, sigma: float) -> TaggedArray:
    """The image plus `alpha` times its difference from a Gaussian blur."""
    alpha, half = arguments.number("alpha", alpha, 0, 1), gaussian_weights(kernel_size, sigma)
    radius, gain = len(half) - 1, -alpha / (2 * math.fsum(half) - 1) ** 2
    square = itertools.product(range(-radius, radius + 1), repeat=2)
    offsets = sorted(square, key=lambda offset: sorted(map(abs, offset)))  # the centre first, equal weights together
    weights = [half[abs(y)] * half[abs(x)] * gain for y, x in offsets]
    return _blended("sharpening", image, convolved, radius, offsets, [1 + alpha + weights[0], *weights[1:]])


@adjust_input
def adjust_sharpness(inpt: Any, sharpness_factor: float) -> Any:
    """0 smooths the image, 1 keeps it and more sharpens it. The outermost pixels, and a PIL image's alpha, stay.

    >>> F.adjust_sharpness(np.pad(np.array([[130]], np.uint8), 1), 0)[1].tolist()
    [0, 50, 0]
    """
    return with_colours_changed(inpt, sharpened, arguments.number("sharpness_factor", sharpness_factor, 0))
