"""Formulas of the filters that weigh or rank a pixel's neighbours."""

from . import Number, formula, where

LONGEST_RUN = 256
"""Taps of one weight are summed before they are weighed, at most so many at a time: their levels then fit 16 bits."""


@formula
def sort_key(bits: Number, top_bit: Number, flipped_below: Number, flipped_above: Number) -> Number:
    """Flips some bits of the numbers below `top_bit`, and others of the rest.

    So signed integers and floats become unsigned integers of the same order. Swapping the two masks undoes that.
    """
    return where(bits < top_bit, bits ^ flipped_below, bits ^ flipped_above)
