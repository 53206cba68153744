"""Crops, padding and flips."""

from collections.abc import Sequence
from typing import Any

from .. import functional as F
from ..core import arguments
from ..core.arguments import Fill
from ..core.roles import GEOMETRY, KEYPOINTS
from ..pipeline import draws
from ..pipeline.base import RandomlyApplied, Transform
from ..pipeline.keypoint_scores import with_scores_swapped
from ..pipeline.sample import Params, Sample, query_size, role_of
from .per_type import WithFill, checked_fill, fill_for


class _Flip(RandomlyApplied):
    _roles = GEOMETRY
    keypoint_pairs: Sequence[Sequence[int]] | None = None

    def __init__(self, p: float = 0.5, *, keypoint_pairs: Sequence[Sequence[int]] | None = None) -> None:
        super().__init__(p)
        self.keypoint_pairs = arguments.index_pairs("keypoint_pairs", keypoint_pairs)

    def _transform_leaves(self, sample: Sample, places: Sequence[int], params: Params | None) -> None:
        super()._transform_leaves(sample, places, params)
        if params is not None and self.keypoint_pairs:
            sample.change_annotations(self._swap_scores)

    def _swap_scores(self, sample: Sample) -> None:
        shapes = [tuple(leaf.shape) for leaf in sample.leaves if role_of(leaf) is KEYPOINTS and 0 not in leaf.shape]
        if shapes and self.keypoint_pairs:
            sample.become(with_scores_swapped(sample.assembled(), shapes[0], self.keypoint_pairs))


class RandomHorizontalFlip(_Flip):
    """Swap left and right with probability `p`.

    Each of `keypoint_pairs` names two keypoints that then change places, such as a person's eyes. So do their numbers
    under a key such as "visibility".

    >>> T.RandomHorizontalFlip(1.0)(torch.tensor([[[1, 2, 3]]]))
    tensor([[[3, 2, 1]]])
    """

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.horizontal_flip(inpt, keypoint_pairs=self.keypoint_pairs)


class RandomVerticalFlip(_Flip):
    """Swap top and bottom with probability `p`. `keypoint_pairs` is as in `RandomHorizontalFlip`.

    >>> T.RandomVerticalFlip(1.0)(torch.tensor([[[1], [2]]])).tolist()
    [[[2], [1]]]
    """

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.vertical_flip(inpt, keypoint_pairs=self.keypoint_pairs)


class CenterCrop(Transform):
    """The middle of the image, padded with zeros if the image is smaller than `size`.

    >>> T.CenterCrop((8, 10))(np.zeros((20, 30, 3), np.uint8)).shape
    (8, 10, 3)
    """

    _roles = GEOMETRY

    def __init__(self, size: int | Sequence[int]) -> None:
        super().__init__()
        self.size = arguments.height_and_width("size", size)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.center_crop(inpt, self.size)


class Pad(WithFill, Transform):
    """Add a border: see `functional.pad`. `fill` may be a dict with a value for each type of input.

    >>> T.Pad(50)(np.zeros((100, 100, 3), np.uint8)).shape
    (200, 200, 3)
    """

    _roles = GEOMETRY

    def __init__(
        self, padding: int | Sequence[int], fill: Fill | dict[type | str, Fill] = 0, padding_mode: str = "constant"
    ) -> None:
        super().__init__()
        amounts = arguments.left_top_right_bottom(padding)
        arguments.border(padding_mode)
        self.padding = list(amounts[: len(padding)]) if arguments.is_sequence(padding) else amounts[0]  # type: ignore[arg-type]
        self.fill, self.padding_mode = checked_fill(fill), padding_mode

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.pad(inpt, self.padding, fill_for(inpt, self.fill), self.padding_mode)


def _too_small(size: Sequence[int], height: int, width: int, padded: bool) -> ValueError:
    image = "padded image" if padded else "image"
    return ValueError(f"crop size {tuple(size)} is larger than the {image}, which is {(height, width)}")


def random_corner(height: int, width: int, rows: int, columns: int) -> tuple[int, int]:
    """The top and left of a crop, drawn as torchvision's first transforms API does."""
    if rows > height or columns > width:
        raise _too_small((rows, columns), height, width, padded=False)
    if (rows, columns) == (height, width):
        return 0, 0
    return draws.below(height - rows + 1), draws.below(width - columns + 1)


class RandomCrop(WithFill, Transform):
    """A random part of the image, after any `padding`. With `pad_if_needed`, a small image is padded until it fits.

    >>> T.RandomCrop(32, padding=4)(PIL.Image.new("RGB", (32, 32))).size
    (32, 32)
    """

    _roles = GEOMETRY

    def __init__(
        self,
        size: int | Sequence[int],
        padding: int | Sequence[int] | None = None,
        pad_if_needed: bool = False,
        fill: Fill | dict[type | str, Fill] = 0,
        padding_mode: str = "constant",
    ) -> None:
        super().__init__()
        self.size = arguments.height_and_width("size", size)
        left, top, right, bottom = arguments.left_top_right_bottom(0 if padding is None else padding)
        self.padding = [left, right, top, bottom] if left or top or right or bottom else None  # torchvision's order
        self.pad_if_needed = arguments.flag("pad_if_needed", pad_if_needed)
        arguments.border(padding_mode)
        self.fill, self.padding_mode = checked_fill(fill), padding_mode

    @classmethod
    def _arguments_of(cls, step: Any) -> dict[str, Any]:
        padding = step.padding and [step.padding[i] for i in (0, 2, 1, 3)]
        return super()._arguments_of(step) | {"padding": padding}

    @staticmethod
    def get_params(img: Any, output_size: tuple[int, int]) -> tuple[int, int, int, int]:
        """A random (top, left, height, width), drawn as torchvision's first transforms API does."""
        (height, width), (rows, columns) = F.get_size(img), arguments.height_and_width("output_size", output_size)
        return *random_corner(height, width, rows, columns), rows, columns

    def make_params(self, flat_inputs: list[Any]) -> Params:
        (height, width), (rows, columns) = query_size(flat_inputs), self.size
        left, right, top, bottom = self.padding or (0, 0, 0, 0)
        spare_rows, spare_columns = height + top + bottom - rows, width + left + right - columns
        if spare_rows < 0 or spare_columns < 0:
            if not self.pad_if_needed:
                raise _too_small(self.size, rows + spare_rows, columns + spare_columns, bool(self.padding))
            short_of_rows, short_of_columns = max(-spare_rows, 0), max(-spare_columns, 0)
            top, bottom, spare_rows = top + short_of_rows, bottom + short_of_rows, abs(spare_rows)
            left, right, spare_columns = left + short_of_columns, right + short_of_columns, abs(spare_columns)
        return {
            "needs_crop": bool(spare_rows | spare_columns),
            "top": spare_rows and draws.below(spare_rows + 1),
            "left": spare_columns and draws.below(spare_columns + 1),
            "height": rows,
            "width": columns,
            "needs_pad": bool(left or top or right or bottom),
            "padding": [left, top, right, bottom],
        }

    def transform(self, inpt: Any, params: Params) -> Any:
        if params["needs_pad"]:
            inpt = F.pad(inpt, params["padding"], fill_for(inpt, self.fill), self.padding_mode)
        if params["needs_crop"]:
            inpt = F.crop(inpt, params["top"], params["left"], params["height"], params["width"])
        return inpt
