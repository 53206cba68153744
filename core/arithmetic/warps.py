"""Formulas of warps. They round where torch's sampling grid does, which decides the ties of a nearest warp."""

from . import Number, formula, fused

AFFINE, PERSPECTIVE, DISPLACED, LENS = range(4)


@formula
def linear_form(x: Number, y: Number, x_factor: Number, y_factor: Number, constant: Number) -> Number:
    return fused(y, y_factor, x * x_factor) + constant


@formula
def grid_to_pixels(position: Number, half_size: Number) -> Number:
    """From -1 and 1 at the image's edges to 0 at its first pixel's centre."""
    return fused(position + 1, half_size, -0.5)


@formula
def lens_gain(u: Number, v: Number, u_weight: Number, v_weight: Number, first: Number, second: Number) -> Number:
    """What a lens multiplies the distance from its centre by."""
    square = u * u * u_weight + v * v * v_weight
    return (square * second + first) * square + 1


@formula
def repeated(position: Number, mirror: Number, period: Number, wraps: bool) -> Number:
    """The position that shows the same, between a mirror and another half a period after it.

    If the image `wraps` it has no mirrors, and `mirror` is its middle.
    """
    distance = position - mirror
    distance = distance - round(distance / period) * period
    return (distance if wraps else abs(distance)) + mirror


@formula
def folded(position: Number, low: Number, high: Number, mirror: Number, period: Number, way: Number) -> Number:
    """The same pixels of a padded image, from `low` to one short of `high`.

    `way` is the period as a scalar: 0 if the image does not repeat, and negative if it wraps.
    """
    if way != 0:
        position = repeated(position, mirror, period, way < 0)
    return min(max(position, low), high - 1)


@formula
def bilinear(
    top_left: Number, top_right: Number, bottom_left: Number, bottom_right: Number, across: Number, down: Number
) -> Number:
    left, up = 1 - across, 1 - down
    top = fused(top_right, up * across, top_left * (up * left))
    return fused(bottom_right, down * across, fused(bottom_left, down * left, top))
