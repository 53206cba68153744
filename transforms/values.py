"""Transforms of the dtype and the range of values."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch

from .. import functional as F
from ..core import arguments
from ..core.dtypes import dtype_of
from ..core.interception import needs_torch
from ..core.roles import ANNOTATIONS, IMAGE, PICTURES, PLAIN, ROLE_OF_TYPE, VIDEO
from ..engine.tagged import TaggedArray
from ..functional.values import per_channel
from ..pipeline.base import Transform
from ..pipeline.sample import Params, Sample, is_pil, role_of
from .per_type import check_keys, for_type_of

_MISSING = object()
_EVERYTHING = PICTURES | ANNOTATIONS  # equal to GEOMETRY, which is told apart by identity and has its sizes checked


class _Conversion(Transform):
    _roles = _EVERYTHING

    def _run(self, sample: Sample) -> None:
        """With no image in the sample, a plain tensor of fewer than two axes is converted, such as a label."""
        for i in () if sample.alone else sample.candidates_of_any_rank():
            leaf = sample.leaves[i]
            if role_of(leaf) is PLAIN and type(leaf) is not TaggedArray and leaf.ndim < 2:
                sample.leaves[i] = leaf.reshape(1, -1)
                super()._run(sample)
                sample.compute()
                sample.leaves[i] = sample.leaves[i].reshape(leaf.shape)
                return
        super()._run(sample)


class ToDtype(_Conversion):
    """Convert images to `dtype`; with `scale`, the range follows. PIL images pass through.

    A dict gives a dtype (or None, to leave it) for each type of input, with "others" for the rest.

    >>> T.ToDtype(torch.float32, scale=True)(torch.tensor([[[255, 51]]], dtype=torch.uint8))
    tensor([[[1.0000, 0.2000]]])
    """

    def __init__(self, dtype: torch.dtype | dict[type | str, torch.dtype | None], scale: bool = False) -> None:
        super().__init__()
        if isinstance(dtype, dict):
            check_keys("dtype", dtype)
            self.dtype: Any = {key: None if value is None else dtype_of(value).torch for key, value in dtype.items()}
            marked = (key for key in dtype if isinstance(key, type) and issubclass(key, torch.Tensor))
            if torch.Tensor in dtype and any(ROLE_OF_TYPE[key] in (IMAGE, VIDEO) for key in marked):
                warnings.warn(
                    "dtype has entries for both `torch.Tensor` and a marked image or video, but a plain tensor passes "
                    "through unchanged when the sample holds one of those",
                    stacklevel=3,
                )
        else:
            self.dtype = dtype_of(dtype).torch
        self.scale = arguments.flag("scale", scale)

    def transform(self, inpt: Any, params: Params) -> Any:
        dtype = self.dtype
        if is_pil(inpt):
            return inpt
        if type(dtype) is not dict:
            return F.to_dtype(inpt, dtype, self.scale) if role_of(inpt) in PICTURES else inpt
        dtype = for_type_of(inpt, dtype, _MISSING)
        if dtype is _MISSING:
            raise ValueError(
                f"dtype has no entry for the sample's {role_of(inpt)}; add one, or 'others': got {self.dtype}"
            )
        if dtype is None and self.scale and role_of(inpt) in PICTURES:
            warnings.warn(
                f"scale=True has no effect, as the dtype for the sample's image is None: {self.dtype}", stacklevel=2
            )
        return inpt if dtype is None else F.to_dtype(inpt, dtype, self.scale)


class ConvertImageDtype(_Conversion):
    """`ToDtype` with `scale=True`, which also converts annotations, without scaling them.

    >>> T.ConvertImageDtype()(torch.tensor([[[255]]], dtype=torch.uint8))
    tensor([[[1.]]])
    """

    def __init__(self, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.dtype = dtype_of(dtype).torch

    def transform(self, inpt: Any, params: Params) -> Any:
        return inpt if is_pil(inpt) else F.to_dtype(inpt, self.dtype, True)


def _kept(name: str, values: Any) -> Any:
    """A list of numbers, unless it is a tensor that is learned or traced."""
    if isinstance(values, torch.Tensor) and (values.requires_grad or needs_torch(values)):
        return values
    return list(per_channel(name, values))


class Normalize(Transform):
    """(x - mean) / std for each channel of a float tensor or array.

    >>> T.Normalize([0.5], [0.25])(torch.ones(1, 1, 2))
    tensor([[[2., 2.]]])
    """

    def __init__(self, mean: Sequence[float], std: Sequence[float], inplace: bool = False) -> None:
        super().__init__()
        self.mean, self.std = _kept("mean", mean), _kept("std", std)
        self.inplace = arguments.flag("inplace", inplace)

    def transform(self, inpt: Any, params: Params) -> Any:
        return F.normalize(inpt, self.mean, self.std, self.inplace)
