# Written by `make generate`. Change the source instead.
from collections.abc import Sequence
import numpy
import torch
from typing import Any
from ..core.interpolation import InterpolationMode

__all__ = [
    "InterpolationMode", "adjust_brightness", "adjust_contrast", "adjust_gamma", "adjust_hue", "adjust_saturation",
    "adjust_sharpness", "affine", "autocontrast", "center_crop", "convert_image_dtype", "crop", "elastic_transform",
    "equalize", "erase", "five_crop", "gaussian_blur", "get_dimensions", "get_image_num_channels", "get_image_size",
    "hflip", "invert", "normalize", "pad", "perspective", "pil_to_tensor", "posterize", "resize", "resized_crop",
    "rgb_to_grayscale", "rotate", "solarize", "ten_crop", "to_grayscale", "to_pil_image", "to_tensor", "vflip",
]

def adjust_brightness(
    img: Any, brightness_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_contrast(
    img: Any, contrast_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_gamma(
    img: Any, gamma: float, gain: float = 1, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_hue(
    img: Any, hue_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_saturation(
    img: Any, saturation_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_sharpness(
    img: Any, sharpness_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def affine(
    img: Any, angle: float, translate: Sequence[float], scale: float, shear: float | Sequence[float],
    interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
    fill: float | Sequence[float] | None = None, center: Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def autocontrast(img: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def center_crop(
    img: Any, output_size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def convert_image_dtype(
    image: Any, dtype: torch.dtype = torch.float32, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def crop(
    img: Any, top: int, left: int, height: int, width: int, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def elastic_transform(
    img: Any, displacement: torch.Tensor | numpy.ndarray,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, *, padding_mode: str = "constant", layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def equalize(img: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def erase(
    img: Any, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def five_crop(
    img: Any, size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> tuple[Any, ...]: ...
def gaussian_blur(
    img: Any, kernel_size: int | Sequence[int], sigma: float | Sequence[float] | None = None, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def get_dimensions(img: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> list[int]: ...
def get_image_num_channels(img: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> int: ...
def get_image_size(img: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> list[int]: ...
def hflip(
    img: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def invert(img: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def normalize(
    tensor: Any, mean: Sequence[float], std: Sequence[float], inplace: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def pad(
    img: Any, padding: int | Sequence[int], fill: float | Sequence[float] | None = 0, padding_mode: str = "constant", *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def perspective(
    img: Any, startpoints: Sequence[Sequence[float]] | None, endpoints: Sequence[Sequence[float]] | None,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, *, padding_mode: str = "constant",
    size: int | Sequence[int] | None = None, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def pil_to_tensor(pic: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def posterize(img: Any, bits: int, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def resize(
    img: Any, size: int | Sequence[int] | None,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, max_size: int | None = None,
    antialias: bool | None = True, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def resized_crop(
    img: Any, top: int, left: int, height: int, width: int, size: int | Sequence[int],
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, antialias: bool | None = True, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def rgb_to_grayscale(
    img: Any, num_output_channels: int = 1, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def rotate(
    img: Any, angle: float, interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
    expand: bool = False, center: Sequence[float] | None = None, fill: float | Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def solarize(img: Any, threshold: float, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def ten_crop(
    img: Any, size: int | Sequence[int], vertical_flip: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> tuple[Any, ...]: ...
def to_grayscale(
    img: Any, num_output_channels: int = 1, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def to_pil_image(
    pic: Any, mode: str | None = None, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def to_tensor(pic: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def vflip(
    img: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
pil_modes_mapping: dict[InterpolationMode, int]
