"""The checks that the built-in transforms make, as rules for an operator's `arg_rules` and `input_rules`.

A rule for an argument reads the keyword that the built-in transforms use, and `of` points it at others.

>>> pixmill.rules.Probability.of("chance").verify(chance=1.5)
Traceback (most recent call last):
ValueError: chance must be a finite number from 0 to 1, got 1.5
"""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from .core import arguments
from .core.interpolation import interpolation_name
from .core.rules import ArgumentValidateRule, DataValidateRule
from .engine.border import tagged
from .functional.blocks import checked_block
from .functional.colour import check_grey_or_rgb
from .functional.filters import checked_kernel_size, checked_sigmas
from .functional.modes import check_colours, has_alpha
from .functional.values import check_floats

__all__ = [
    "BlockSize",
    "Fill",
    "Flag",
    "FloatImage",
    "GreyOrRGB",
    "Intensities",
    "Interpolation",
    "KernelSize",
    "NonNegativeInteger",
    "NonNegativeNumber",
    "Number",
    "Padding",
    "PaddingMode",
    "PositiveInteger",
    "Probability",
    "Range",
    "Sigma",
    "Size",
]


class _KeywordRule(ArgumentValidateRule):
    keywords: ClassVar[tuple[str, ...]] = ()
    _check: ClassVar[Callable[[str, Any], Any]]

    def __init_subclass__(cls, check: Callable[[str, Any], Any] | None = None, keyword: str | None = None) -> None:
        super().__init_subclass__()
        if check is not None:
            cls._check, cls.keywords = staticmethod(check), (keyword,) if keyword else ()

    @classmethod
    def of(cls, *keywords: str) -> type[Self]:
        """The same rule for these keywords."""
        if not keywords or not all(isinstance(keyword, str) for keyword in keywords):
            raise TypeError(f"keywords must be one or more strings, got {keywords!r}")
        return type(cls.__name__, (cls,), {"keywords": keywords})

    @classmethod
    def verify(cls, **given: Any) -> None:
        """With no keywords of its own, a rule checks all that it is given."""
        for keyword in cls.keywords or given:
            if keyword not in given:
                raise TypeError(f"the rule {cls.__name__} checks the keyword {keyword!r}, and got only {list(given)}")
            cls._check(keyword, given[keyword])


def _named(usual: str, check: Callable[[Any], Any]) -> Callable[[str, Any], None]:
    """For a check whose messages know only the usual keyword."""

    def checked(keyword: str, value: Any) -> None:
        try:
            check(value)
        except (TypeError, ValueError) as error:
            raise type(error)(str(error).replace(usual, keyword, 1)) from None

    return checked


class PositiveInteger(_KeywordRule, check=lambda name, value: arguments.integer(name, value, 1)):
    """A whole number of at least 1."""


class NonNegativeInteger(_KeywordRule, check=lambda name, value: arguments.integer(name, value, 0)):
    """A whole number of at least 0."""


class Number(_KeywordRule, check=arguments.number):
    """A finite number."""


class NonNegativeNumber(_KeywordRule, check=lambda name, value: arguments.number(name, value, 0)):
    """A finite number of at least 0."""


class Range(_KeywordRule, check=arguments.number_range):
    """Two finite numbers, the lower first."""


class Flag(_KeywordRule, check=arguments.flag):
    """True or False."""


class Probability(_KeywordRule, check=lambda name, value: arguments.probability(value, name), keyword="p"):
    """A number from 0 to 1."""


class Size(_KeywordRule, check=arguments.height_and_width, keyword="size"):
    """One or two sizes in pixels, as for `CenterCrop`."""


class Fill(_KeywordRule, check=lambda name, value: arguments.fill_values(value, name), keyword="fill"):
    """None, a number, or a number for each channel."""


class Padding(_KeywordRule, check=_named("padding", arguments.left_top_right_bottom), keyword="padding"):
    """One, two or four whole numbers, as for `Pad`."""


class PaddingMode(_KeywordRule, check=_named("padding_mode", arguments.border), keyword="padding_mode"):
    """One of the modes of `Pad`."""


class Interpolation(_KeywordRule, check=_named("interpolation", interpolation_name), keyword="interpolation"):
    """One of the interpolations of `Resize`."""


class KernelSize(_KeywordRule, check=_named("kernel_size", checked_kernel_size), keyword="kernel_size"):
    """One or two odd sizes, as for `GaussianBlur`."""


class Sigma(_KeywordRule, check=_named("sigma", checked_sigmas), keyword="sigma"):
    """One or two numbers above 0."""


class BlockSize(ArgumentValidateRule):
    """`block_size` is at least 1, and `mode`, if there is one, is "DCR" or "CRD"."""

    @classmethod
    def verify(cls, *, block_size: Any, mode: Any = "DCR", **_: Any) -> None:
        checked_block(block_size, mode)


class Intensities(DataValidateRule):
    """The samples are amounts of light, as changes of colour need: no mask, no booleans, no mode such as HSV."""

    @classmethod
    def verify(cls, data: Any) -> None:
        check_colours(tagged(data))


class GreyOrRGB(DataValidateRule):
    """One or three channels, besides a PIL image's alpha."""

    @classmethod
    def verify(cls, data: Any) -> None:
        image = tagged(data)
        check_grey_or_rgb("this operator", image.pixels.channels - has_alpha(image))


class FloatImage(DataValidateRule):
    """A float dtype, as `Normalize` needs."""

    @classmethod
    def verify(cls, data: Any) -> None:
        check_floats("this operator", tagged(data))
