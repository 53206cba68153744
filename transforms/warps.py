"""Random rotations, and affine, perspective and elastic warps."""

from collections.abc import Sequence
from typing import Any

import torch

from .. import functional as F
from ..core import arguments
from ..core.arguments import MOST_DRAWN, Fill, number, number_pair
from ..core.geometry import centred
from ..core.interpolation import Interpolation, stored_interpolation
from ..core.pixels import check_fits_memory
from ..core.roles import GEOMETRY
from ..functional.warps import Size, perspective_coefficients, refuse_size_with_expand, result_size, warp_interpolation
from ..pipeline import draws
from ..pipeline.base import RandomlyApplied, Transform
from ..pipeline.sample import Params, query_size
from .per_type import WithFill, checked_fill, fill_for
from .ranges import first_range, first_two

Fills = Fill | dict[type | str, Fill]
Corners = list[list[int]]


def checked_sampling(interpolation: Interpolation, fill: Fills, padding_mode: str) -> tuple[Interpolation, Fills, str]:
    warp_interpolation(interpolation)
    arguments.border(padding_mode)
    return stored_interpolation(interpolation), checked_fill(fill), padding_mode


def signed_ranges(name: str, value: Any, lengths: tuple[int, ...] = (2,)) -> list[float]:
    """Low and high bounds in turn. One number stands for as much to either side."""
    if not arguments.is_sequence(value):
        reach = number(name, value, 0, MOST_DRAWN)
        return [-reach, reach]
    if len(value) not in lengths:
        raise ValueError(f"{name} must be a number or a sequence of {' or '.join(map(str, lengths))}, got {value!r}")
    bounds = [number(name, bound, -MOST_DRAWN, MOST_DRAWN) for bound in value]
    if any(low > high for low, high in zip(bounds[::2], bounds[1::2], strict=True)):
        raise ValueError(f"{name} must give the lower bound first, got {value!r}")
    return bounds


def _checked_center(center: Any) -> Any:
    return None if center is None else list(number_pair("center", center))


def _checked_size(size: Size) -> tuple[int, int] | None:
    return None if size is None else arguments.height_and_width("size", size)


class RandomRotation(WithFill, Transform):
    """Turn by an angle drawn from `degrees`: a (low, high), or as much to either side. See `functional.rotate`.

    >>> T.RandomRotation(30, padding_mode="reflect")(PIL.Image.new("L", (8, 6), 200)).getextrema()
    (200, 200)
    """

    _roles = GEOMETRY
    size: tuple[int, int] | None = None

    def __init__(
        self,
        degrees: float | Sequence[float],
        interpolation: Interpolation = "nearest",
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill: Fills = 0,
        *,
        padding_mode: str = "constant",
        size: Size = None,
    ) -> None:
        super().__init__()
        self.degrees, self.size = signed_ranges("degrees", degrees), _checked_size(size)
        self.interpolation, self.fill, self.padding_mode = checked_sampling(interpolation, fill, padding_mode)
        self.expand, self.center = arguments.flag("expand", expand), _checked_center(center)
        if self.expand:
            refuse_size_with_expand(size)

    @staticmethod
    def get_params(degrees: Sequence[float]) -> float:
        """A random angle."""
        return draws.uniform(*first_range("degrees", degrees))

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"angle": draws.uniform(self.degrees[0], self.degrees[1])}

    def transform(self, inpt: Any, params: Params) -> Any:
        how = self.interpolation, self.expand, self.center, fill_for(inpt, self.fill)
        return F.rotate(inpt, params["angle"], *how, padding_mode=self.padding_mode, size=self.size)


def _random_affine(
    degrees: Sequence[float],
    translate: Sequence[float] | None,
    scale_ranges: Sequence[float] | None,
    shears: Sequence[float] | None,
    img_size: Sequence[float],
) -> tuple[float, tuple[int, int], float, tuple[float, float]]:
    angle, shift = draws.uniform(degrees[0], degrees[1]), (0, 0)
    if translate is not None:
        across, down = translate[0] * img_size[0], translate[1] * img_size[1]
        shift = round(draws.uniform(-across, across)), round(draws.uniform(-down, down))
    scale = 1.0 if scale_ranges is None else draws.uniform(scale_ranges[0], scale_ranges[1])
    shear_x = 0.0 if shears is None else draws.uniform(shears[0], shears[1])
    shear_y = 0.0 if shears is None or len(shears) != 4 else draws.uniform(shears[2], shears[3])
    return angle, shift, scale, (shear_x, shear_y)


class RandomAffine(WithFill, Transform):
    """A random turn, shift, scale and shear. See `functional.affine`.

    `translate` is the largest shift along x and y, as fractions of the width and the height. `scale` is a (low, high).
    `degrees` and `shear` are a (low, high), or as much to either side; two more bounds in `shear` are for y.
    `size` is the result's (height, width), about the same middle; `translate` is then in fractions of that.

    >>> T.RandomAffine(15, translate=(0.1, 0.1), scale=(0.9, 1.1), shear=5)(torch.zeros(3, 20, 30)).shape
    torch.Size([3, 20, 30])
    """

    _roles = GEOMETRY
    size: tuple[int, int] | None = None

    def __init__(
        self,
        degrees: float | Sequence[float],
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: float | Sequence[float] | None = None,
        interpolation: Interpolation = "nearest",
        fill: Fills = 0,
        center: Sequence[float] | None = None,
        *,
        padding_mode: str = "constant",
        size: Size = None,
    ) -> None:
        super().__init__()
        self.degrees, self.size = signed_ranges("degrees", degrees), _checked_size(size)
        self.translate = None if translate is None else number_pair("translate", translate, 0, 1)
        self.scale = None if scale is None else number_pair("scale", scale, -MOST_DRAWN, MOST_DRAWN)
        if self.scale is not None and not 0 < self.scale[0] <= self.scale[1]:
            raise ValueError(f"scale must be two numbers greater than 0, the lower first; got {scale!r}")
        self.shear = None if shear is None else signed_ranges("shear", shear, (2, 4))
        self.interpolation, self.fill, self.padding_mode = checked_sampling(interpolation, fill, padding_mode)
        self.center = _checked_center(center)

    @staticmethod
    def get_params(
        degrees: Sequence[float],
        translate: Sequence[float] | None,
        scale_ranges: Sequence[float] | None,
        shears: Sequence[float] | None,
        img_size: Sequence[int],
    ) -> tuple[float, tuple[int, int], float, tuple[float, float]]:
        """A random angle, shift, scale and shear for an image whose `img_size` is (width, height)."""
        return _random_affine(
            first_range("degrees", degrees),
            None if translate is None else number_pair("translate", first_two(translate), 0, arguments.MAX_SIDE),
            None if scale_ranges is None else first_range("scale_ranges", scale_ranges),
            None if shears is None else signed_ranges("shears", shears, (2, 4)),
            (0, 0) if translate is None else number_pair("img_size", first_two(img_size), 0, arguments.MAX_SIDE),
        )

    def make_params(self, flat_inputs: list[Any]) -> Params:
        height, width = result_size(self.size, query_size(flat_inputs))
        drawn = _random_affine(self.degrees, self.translate, self.scale, self.shear, (width, height))
        return dict(zip(("angle", "translate", "scale", "shear"), drawn, strict=True))

    def transform(self, inpt: Any, params: Params) -> Any:
        drawn = params["angle"], params["translate"], params["scale"], params["shear"]
        how = self.interpolation, fill_for(inpt, self.fill), self.center
        return F.affine(inpt, *drawn, *how, padding_mode=self.padding_mode, size=self.size)


class RandomPerspective(WithFill, RandomlyApplied):
    """With probability `p`, move each corner inwards by up to `distortion_scale` times half the width and height.

    `size` is the result's (height, width), about the same middle. An image that is not warped is cropped or padded.

    >>> T.RandomPerspective(0.3, p=1.0)(PIL.Image.new("RGB", (30, 20))).size
    (30, 20)
    """

    _roles = GEOMETRY
    size: tuple[int, int] | None = None
    _draws_in_python = True  # its coefficients are found with integers of any size

    def __init__(
        self,
        distortion_scale: float = 0.5,
        p: float = 0.5,
        interpolation: Interpolation = "bilinear",
        fill: Fills = 0,
        *,
        padding_mode: str = "constant",
        size: Size = None,
    ) -> None:
        super().__init__(p)
        self.size = _checked_size(size)
        self.distortion_scale = number("distortion_scale", distortion_scale, 0, 1)
        self.interpolation, self.fill, self.padding_mode = checked_sampling(interpolation, fill, padding_mode)

    @staticmethod
    def get_params(width: int, height: int, distortion_scale: float) -> tuple[Corners, Corners]:
        """The image's corners, clockwise from the top left, and random places for them."""
        width, height = arguments.integer("width", width, 0), arguments.integer("height", height, 0)
        distortion_scale = number("distortion_scale", distortion_scale, 0, arguments.MAX_SIDE)
        across, down = int(distortion_scale * (width // 2)), int(distortion_scale * (height // 2))
        right, bottom = width - 1, height - 1
        least = (0, 0), (right - across, 0), (right - across, bottom - down), (0, bottom - down)
        moved = [[x + draws.below(across + 1), y + draws.below(down + 1)] for x, y in least]
        return [[0, 0], [right, 0], [right, bottom], [0, bottom]], moved

    def _chance_to_run(self) -> float:
        return self.p if self.size is None else 1.0

    def _draw(self, inputs: list[Any]) -> Params | None:
        params = super()._draw(inputs)
        return self._unwarped(inputs) if params is None and self.size is not None else params

    def _corner(self, height: int, width: int) -> tuple[int, int]:
        """Where in the image the result's top left corner lies, as (x, y)."""
        rows, columns = result_size(self.size, (height, width))
        return centred(width, columns), centred(height, rows)

    def _unwarped(self, inputs: list[Any]) -> Params:
        left, top = self._corner(*query_size(inputs))
        return {"coefficients": [1.0, 0.0, float(left), 0.0, 1.0, float(top), 0.0, 0.0]}

    def make_params(self, flat_inputs: list[Any]) -> Params:
        height, width = query_size(flat_inputs)
        corners, moved = RandomPerspective.get_params(width, height, self.distortion_scale)
        left, top = self._corner(height, width)
        coefficients = perspective_coefficients(corners, [[x - left, y - top] for x, y in moved])
        # Corners that happen to fall on a line have no warp, and must not end a training run.
        return {"coefficients": coefficients} if coefficients else self._unwarped(flat_inputs)

    def transform(self, inpt: Any, params: Params) -> Any:
        how = self.interpolation, fill_for(inpt, self.fill), params["coefficients"]
        return F.perspective(inpt, None, None, *how, padding_mode=self.padding_mode, size=self.size)


def _for_x_and_y(name: str, value: Any) -> list[float]:
    given = value if arguments.is_sequence(value) else (value,)
    if len(given) not in (1, 2):
        raise ValueError(f"{name} must be a number or a sequence of one or two numbers, got {value!r}")
    return [number(name, each, -MOST_DRAWN, MOST_DRAWN) for each in (given[0], given[-1])]


class ElasticTransform(WithFill, Transform):
    """Move pixels by smooth noise, as if seen through water.

    `alpha` is the strength and `sigma` the smoothness; each may be a pair for x and y.

    >>> T.ElasticTransform(alpha=20.0, sigma=2.0)(torch.zeros(3, 20, 30)).shape
    torch.Size([3, 20, 30])
    """

    _roles = GEOMETRY
    _recorded_as_state = _draws_in_python = True

    def __init__(
        self,
        alpha: float | Sequence[float] = 50.0,
        sigma: float | Sequence[float] = 5.0,
        interpolation: Interpolation = "bilinear",
        fill: Fills = 0,
        *,
        padding_mode: str = "constant",
    ) -> None:
        super().__init__()
        self.alpha, self.sigma = _for_x_and_y("alpha", alpha), _for_x_and_y("sigma", sigma)
        if min(self.sigma) <= 0 < max(self.sigma):
            raise ValueError(f"sigma must be greater than 0 for both x and y, or for neither; got {sigma!r}")
        self.interpolation, self.fill, self.padding_mode = checked_sampling(interpolation, fill, padding_mode)

    @staticmethod
    def get_params(alpha: Sequence[float], sigma: Sequence[float], size: Sequence[int]) -> torch.Tensor:
        """A random displacement for `functional.elastic`, for an image whose `size` is (height, width)."""
        alpha, sigma = _for_x_and_y("alpha", alpha), _for_x_and_y("sigma", sigma)
        height, width = (arguments.integer("size", side, 0) for side in number_pair("size", size))
        check_fits_memory(8 * height * width, f"a displacement of {height} x {width} pixels")
        field = torch.empty(1, 2, height, width, device="cpu")
        for axis, side in enumerate((width, height)):
            noise = plane = field[0, axis : axis + 1].uniform_(-1, 1, generator=draws.state.generator)
            if sigma[axis] > 0:
                taps = int(8 * sigma[axis] + 1) | 1
                noise = F.gaussian_blur(plane, [taps, taps], list(sigma))
            torch.mul(noise, alpha[axis], out=plane).div_(side)
        return field.permute(0, 2, 3, 1)

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"displacement": ElasticTransform.get_params(self.alpha, self.sigma, query_size(flat_inputs))}

    def transform(self, inpt: Any, params: Params) -> Any:
        fill = fill_for(inpt, self.fill)
        return F.elastic(inpt, params["displacement"], self.interpolation, fill, padding_mode=self.padding_mode)
