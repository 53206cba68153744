"""Where the patches of an image lie."""

from . import Number, formula


@formula
def patch_row(index: Number, across: int, merge: int) -> Number:
    """The row of a patch in a grid that is `across` patches wide.

    Squares of `merge` patches a side are numbered in reading order, and so are the patches within each.
    """
    return index // (across * merge) * merge + index // merge % merge


@formula
def patch_column(index: Number, across: int, merge: int) -> Number:
    return index % (across * merge) // (merge * merge) * merge + index % merge
