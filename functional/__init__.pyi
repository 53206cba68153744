# Written by `make generate`. Change the source instead.
from collections.abc import Sequence
import numpy
import torch
from typing import Any
from ..core.interpolation import InterpolationMode
from .coordinates import clamp_bounding_boxes
from .coordinates import clamp_keypoints
from .coordinates import convert_bounding_box_format
from .coordinates import sanitize_bounding_boxes
from .coordinates import sanitize_keypoints
from .dispatch import is_pure_tensor
from .dispatch import register_kernel

__all__ = [
    "InterpolationMode", "adjust_brightness", "adjust_contrast", "adjust_gamma", "adjust_hue", "adjust_saturation",
    "adjust_sharpness", "affine", "autocontrast", "box_blur", "center_crop", "clahe", "clamp_bounding_boxes",
    "clamp_keypoints", "convert_bounding_box_format", "convert_image_dtype", "crop", "depth_to_space", "elastic",
    "elastic_transform", "equalize", "erase", "five_crop", "gaussian_blur", "gaussian_noise", "get_dimensions",
    "get_image_num_channels", "get_image_size", "get_num_channels", "get_num_frames", "get_size", "grayscale_to_rgb",
    "grid_distortion", "hflip", "horizontal_flip", "invert", "is_pure_tensor", "jpeg", "median_blur", "motion_blur",
    "normalize", "optical_distortion", "pad", "patchify", "permute_channels", "perspective", "pil_to_tensor",
    "posterize", "register_kernel", "resize", "resize_to_budget", "resized_crop", "rgb_to_grayscale", "rot90", "rotate",
    "sanitize_bounding_boxes", "sanitize_keypoints", "select_channels", "shift_hsv", "slice", "solarize",
    "space_to_depth", "ten_crop", "tile", "to_dtype", "to_grayscale", "to_image", "to_pil_image", "to_tensor",
    "transpose", "uniform_temporal_subsample", "vertical_flip", "vflip", "adjust_brightness_image",
    "adjust_brightness_video", "adjust_contrast_image", "adjust_contrast_video", "adjust_gamma_image",
    "adjust_gamma_video", "adjust_hue_image", "adjust_hue_video", "adjust_saturation_image", "adjust_saturation_video",
    "adjust_sharpness_image", "adjust_sharpness_video", "affine_image", "affine_video", "autocontrast_image",
    "autocontrast_video", "center_crop_image", "center_crop_video", "crop_image", "crop_video", "elastic_image",
    "elastic_video", "equalize_image", "equalize_video", "erase_image", "erase_video", "five_crop_image",
    "five_crop_video", "gaussian_blur_image", "gaussian_blur_video", "gaussian_noise_image", "gaussian_noise_video",
    "get_dimensions_image", "get_dimensions_video", "get_num_channels_image", "get_num_channels_video",
    "get_size_image", "get_size_video", "horizontal_flip_image", "horizontal_flip_video", "invert_image",
    "invert_video", "jpeg_image", "jpeg_video", "normalize_image", "normalize_video", "pad_image", "pad_video",
    "permute_channels_image", "permute_channels_video", "perspective_image", "perspective_video", "posterize_image",
    "posterize_video", "resize_image", "resize_video", "resized_crop_image", "resized_crop_video", "rotate_image",
    "rotate_video", "solarize_image", "solarize_video", "ten_crop_image", "ten_crop_video", "to_dtype_image",
    "to_dtype_video", "vertical_flip_image", "vertical_flip_video", "grayscale_to_rgb_image", "rgb_to_grayscale_image",
    "get_num_frames_video", "uniform_temporal_subsample_video", "affine_mask", "center_crop_mask", "crop_mask",
    "elastic_mask", "horizontal_flip_mask", "pad_mask", "perspective_mask", "resize_mask", "resized_crop_mask",
    "rotate_mask", "vertical_flip_mask", "get_size_mask", "affine_bounding_boxes", "center_crop_bounding_boxes",
    "crop_bounding_boxes", "elastic_bounding_boxes", "horizontal_flip_bounding_boxes", "pad_bounding_boxes",
    "perspective_bounding_boxes", "resize_bounding_boxes", "resized_crop_bounding_boxes", "rotate_bounding_boxes",
    "vertical_flip_bounding_boxes", "get_size_bounding_boxes", "affine_keypoints", "center_crop_keypoints",
    "crop_keypoints", "elastic_keypoints", "horizontal_flip_keypoints", "pad_keypoints", "perspective_keypoints",
    "resize_keypoints", "resized_crop_keypoints", "rotate_keypoints", "vertical_flip_keypoints", "get_size_keypoints",
]

def adjust_brightness(
    inpt: Any, brightness_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_contrast(
    inpt: Any, contrast_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_gamma(
    inpt: Any, gamma: float, gain: float = 1, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_hue(
    inpt: Any, hue_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_saturation(
    inpt: Any, saturation_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def adjust_sharpness(
    inpt: Any, sharpness_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def affine(
    inpt: Any, angle: float, translate: Sequence[float], scale: float, shear: float | Sequence[float],
    interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
    fill: float | Sequence[float] | None = None, center: Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def autocontrast(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def box_blur(
    inpt: Any, kernel_size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def center_crop(
    inpt: Any, output_size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def clahe(
    inpt: Any, clip_limit: float = 4.0, grid_size: int | Sequence[int] = 8, per_channel: bool = False, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def convert_image_dtype(
    image: Any, dtype: torch.dtype = torch.float32, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def crop(
    inpt: Any, top: int, left: int, height: int, width: int, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def depth_to_space(
    x: Any, block_size: int, mode: str = "DCR", *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def elastic(
    inpt: Any, displacement: torch.Tensor | numpy.ndarray,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, *, padding_mode: str = "constant", layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def elastic_transform(
    inpt: Any, displacement: torch.Tensor | numpy.ndarray,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, *, padding_mode: str = "constant", layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def equalize(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def erase(
    inpt: Any, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def five_crop(
    inpt: Any, size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> tuple[Any, ...]: ...
def gaussian_blur(
    inpt: Any, kernel_size: int | Sequence[int], sigma: float | Sequence[float] | None = None, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def gaussian_noise(
    inpt: Any, mean: float = 0.0, sigma: float = 0.1, clip: bool = True, *, generator: torch.Generator | None = None,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def get_dimensions(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> list[int]: ...
def get_image_num_channels(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> int: ...
def get_image_size(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> list[int]: ...
def get_num_channels(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> int: ...
def get_num_frames(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> int: ...
def get_size(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> list[int]: ...
def grayscale_to_rgb(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def grid_distortion(
    inpt: Any, x_steps: Sequence[float], y_steps: Sequence[float],
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def hflip(
    inpt: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def horizontal_flip(
    inpt: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def invert(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def jpeg(image: Any, quality: int, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def median_blur(
    inpt: Any, kernel_size: int, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def motion_blur(
    inpt: Any, kernel_size: int, angle: float = 0.0, direction: float = 0.0, shift: Sequence[float] = (0.0, 0.0), *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def normalize(
    inpt: Any, mean: Sequence[float], std: Sequence[float], inplace: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def optical_distortion(
    inpt: Any, k: float, mode: str = "camera",
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, *, padding_mode: str = "constant", layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def pad(
    inpt: Any, padding: int | Sequence[int], fill: float | Sequence[float] | None = None,
    padding_mode: str = "constant", *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def patchify(
    inpt: Any, patch_size: int | Sequence[int], merge_size: int = 1, temporal_patch_size: int = 1, video: bool = False,
    channels_last: bool = False, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def permute_channels(
    inpt: Any, permutation: Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def perspective(
    inpt: Any, startpoints: Sequence[Sequence[float]] | None, endpoints: Sequence[Sequence[float]] | None,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, coefficients: Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def pil_to_tensor(pic: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def posterize(inpt: Any, bits: int, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def resize(
    inpt: Any, size: int | Sequence[int] | None,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, max_size: int | None = None,
    antialias: bool | None = True, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def resize_to_budget(
    inpt: Any, multiple: int, max_pixels: int, min_pixels: int = 0,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, antialias: bool | None = True, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def resized_crop(
    inpt: Any, top: int, left: int, height: int, width: int, size: int | Sequence[int],
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, antialias: bool | None = True, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def rgb_to_grayscale(
    inpt: Any, num_output_channels: int = 1, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def rot90(inpt: Any, k: int = 1, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def rotate(
    inpt: Any, angle: float, interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
    expand: bool = False, center: Sequence[float] | None = None, fill: float | Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def select_channels(
    inpt: Any, channels: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def shift_hsv(
    inpt: Any, hue_shift: float = 0.0, sat_shift: float = 0.0, val_shift: float = 0.0, *, sat_gain: float = 1.0,
    val_gain: float = 1.0, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def slice(
    inpt: Any, anchor: int | Sequence[int], shape: int | Sequence[int], axes: int | Sequence[int] | None = None,
    axis_names: str | None = None, out_of_bounds_policy: str = "error", fill_values: float | Sequence[float] | None = 0,
    *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def solarize(
    inpt: Any, threshold: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def space_to_depth(
    x: Any, block_size: int, mode: str = "DCR", *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def ten_crop(
    inpt: Any, size: int | Sequence[int], vertical_flip: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> tuple[Any, ...]: ...
def tile(
    inpt: Any, size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def to_dtype(
    inpt: Any, dtype: torch.dtype = torch.float32, scale: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def to_grayscale(
    inpt: Any, num_output_channels: int = 1, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def to_image(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def to_pil_image(
    pic: Any, mode: str | None = None, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def to_tensor(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def transpose(inpt: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any: ...
def uniform_temporal_subsample(
    inpt: Any, num_samples: int, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any: ...
def vertical_flip(
    inpt: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def vflip(
    inpt: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any: ...
def adjust_brightness_image(
    image: Any, brightness_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_brightness` for unmarked image data."""
def adjust_brightness_video(
    video: Any, brightness_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_brightness` for unmarked video data."""
def adjust_contrast_image(
    image: Any, contrast_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_contrast` for unmarked image data."""
def adjust_contrast_video(
    video: Any, contrast_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_contrast` for unmarked video data."""
def adjust_gamma_image(
    image: Any, gamma: float, gain: float = 1, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_gamma` for unmarked image data."""
def adjust_gamma_video(
    video: Any, gamma: float, gain: float = 1, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_gamma` for unmarked video data."""
def adjust_hue_image(
    image: Any, hue_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_hue` for unmarked image data."""
def adjust_hue_video(
    video: Any, hue_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_hue` for unmarked video data."""
def adjust_saturation_image(
    image: Any, saturation_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_saturation` for unmarked image data."""
def adjust_saturation_video(
    video: Any, saturation_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_saturation` for unmarked video data."""
def adjust_sharpness_image(
    image: Any, sharpness_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_sharpness` for unmarked image data."""
def adjust_sharpness_video(
    video: Any, sharpness_factor: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`adjust_sharpness` for unmarked video data."""
def affine_image(
    image: Any, angle: float, translate: Sequence[float], scale: float, shear: float | Sequence[float],
    interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
    fill: float | Sequence[float] | None = None, center: Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`affine` for unmarked image data."""
def affine_video(
    video: Any, angle: float, translate: Sequence[float], scale: float, shear: float | Sequence[float],
    interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
    fill: float | Sequence[float] | None = None, center: Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`affine` for unmarked video data."""
def autocontrast_image(image: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`autocontrast` for unmarked image data."""
def autocontrast_video(video: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`autocontrast` for unmarked video data."""
def center_crop_image(
    image: Any, output_size: int | Sequence[int], *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`center_crop` for unmarked image data."""
def center_crop_video(
    video: Any, output_size: int | Sequence[int], *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`center_crop` for unmarked video data."""
def crop_image(
    image: Any, top: int, left: int, height: int, width: int, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`crop` for unmarked image data."""
def crop_video(
    video: Any, top: int, left: int, height: int, width: int, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`crop` for unmarked video data."""
def elastic_image(
    image: Any, displacement: torch.Tensor | numpy.ndarray,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, *, padding_mode: str = "constant", layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`elastic` for unmarked image data."""
def elastic_video(
    video: Any, displacement: torch.Tensor | numpy.ndarray,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, *, padding_mode: str = "constant", layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`elastic` for unmarked video data."""
def equalize_image(image: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`equalize` for unmarked image data."""
def equalize_video(video: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`equalize` for unmarked video data."""
def erase_image(
    image: Any, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`erase` for unmarked image data."""
def erase_video(
    video: Any, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`erase` for unmarked video data."""
def five_crop_image(
    image: Any, size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`five_crop` for unmarked image data."""
def five_crop_video(
    video: Any, size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`five_crop` for unmarked video data."""
def gaussian_blur_image(
    image: Any, kernel_size: int | Sequence[int], sigma: float | Sequence[float] | None = None, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`gaussian_blur` for unmarked image data."""
def gaussian_blur_video(
    video: Any, kernel_size: int | Sequence[int], sigma: float | Sequence[float] | None = None, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`gaussian_blur` for unmarked video data."""
def gaussian_noise_image(
    image: Any, mean: float = 0.0, sigma: float = 0.1, clip: bool = True, *, generator: torch.Generator | None = None,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`gaussian_noise` for unmarked image data."""
def gaussian_noise_video(
    video: Any, mean: float = 0.0, sigma: float = 0.1, clip: bool = True, *, generator: torch.Generator | None = None,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`gaussian_noise` for unmarked video data."""
def get_dimensions_image(image: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`get_dimensions` for unmarked image data."""
def get_dimensions_video(video: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`get_dimensions` for unmarked video data."""
def get_num_channels_image(image: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`get_num_channels` for unmarked image data."""
def get_num_channels_video(video: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`get_num_channels` for unmarked video data."""
def get_size_image(image: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`get_size` for unmarked image data."""
def get_size_video(video: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`get_size` for unmarked video data."""
def horizontal_flip_image(
    image: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`horizontal_flip` for unmarked image data."""
def horizontal_flip_video(
    video: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`horizontal_flip` for unmarked video data."""
def invert_image(image: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`invert` for unmarked image data."""
def invert_video(video: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`invert` for unmarked video data."""
def jpeg_image(image: Any, quality: int, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`jpeg` for unmarked image data."""
def jpeg_video(video: Any, quality: int, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`jpeg` for unmarked video data."""
def normalize_image(
    image: Any, mean: Sequence[float], std: Sequence[float], inplace: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`normalize` for unmarked image data."""
def normalize_video(
    video: Any, mean: Sequence[float], std: Sequence[float], inplace: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`normalize` for unmarked video data."""
def pad_image(
    image: Any, padding: int | Sequence[int], fill: float | Sequence[float] | None = None,
    padding_mode: str = "constant", *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`pad` for unmarked image data."""
def pad_video(
    video: Any, padding: int | Sequence[int], fill: float | Sequence[float] | None = None,
    padding_mode: str = "constant", *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`pad` for unmarked video data."""
def permute_channels_image(
    image: Any, permutation: Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`permute_channels` for unmarked image data."""
def permute_channels_video(
    video: Any, permutation: Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`permute_channels` for unmarked video data."""
def perspective_image(
    image: Any, startpoints: Sequence[Sequence[float]] | None, endpoints: Sequence[Sequence[float]] | None,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, coefficients: Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`perspective` for unmarked image data."""
def perspective_video(
    video: Any, startpoints: Sequence[Sequence[float]] | None, endpoints: Sequence[Sequence[float]] | None,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
    fill: float | Sequence[float] | None = None, coefficients: Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`perspective` for unmarked video data."""
def posterize_image(
    image: Any, bits: int, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`posterize` for unmarked image data."""
def posterize_video(
    video: Any, bits: int, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`posterize` for unmarked video data."""
def resize_image(
    image: Any, size: int | Sequence[int] | None,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, max_size: int | None = None,
    antialias: bool | None = True, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`resize` for unmarked image data."""
def resize_video(
    video: Any, size: int | Sequence[int] | None,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, max_size: int | None = None,
    antialias: bool | None = True, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`resize` for unmarked video data."""
def resized_crop_image(
    image: Any, top: int, left: int, height: int, width: int, size: int | Sequence[int],
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, antialias: bool | None = True, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`resized_crop` for unmarked image data."""
def resized_crop_video(
    video: Any, top: int, left: int, height: int, width: int, size: int | Sequence[int],
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, antialias: bool | None = True, *,
    layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`resized_crop` for unmarked video data."""
def rotate_image(
    image: Any, angle: float, interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
    expand: bool = False, center: Sequence[float] | None = None, fill: float | Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`rotate` for unmarked image data."""
def rotate_video(
    video: Any, angle: float, interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
    expand: bool = False, center: Sequence[float] | None = None, fill: float | Sequence[float] | None = None, *,
    padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`rotate` for unmarked video data."""
def solarize_image(
    image: Any, threshold: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`solarize` for unmarked image data."""
def solarize_video(
    video: Any, threshold: float, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`solarize` for unmarked video data."""
def ten_crop_image(
    image: Any, size: int | Sequence[int], vertical_flip: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`ten_crop` for unmarked image data."""
def ten_crop_video(
    video: Any, size: int | Sequence[int], vertical_flip: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`ten_crop` for unmarked video data."""
def to_dtype_image(
    image: Any, dtype: torch.dtype = torch.float32, scale: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`to_dtype` for unmarked image data."""
def to_dtype_video(
    video: Any, dtype: torch.dtype = torch.float32, scale: bool = False, *, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`to_dtype` for unmarked video data."""
def vertical_flip_image(
    image: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`vertical_flip` for unmarked image data."""
def vertical_flip_video(
    video: Any, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
    device: str | torch.device | None = None,
) -> Any:
    """`vertical_flip` for unmarked video data."""
def grayscale_to_rgb_image(image: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`grayscale_to_rgb` for unmarked image data."""
def rgb_to_grayscale_image(
    image: Any, num_output_channels: int = 1, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`rgb_to_grayscale` for unmarked image data."""
def get_num_frames_video(video: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`get_num_frames` for unmarked video data."""
def uniform_temporal_subsample_video(
    video: Any, num_samples: int, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`uniform_temporal_subsample` for unmarked video data."""
def affine_mask(
    mask: Any, angle: float, translate: Sequence[float], scale: float, shear: float | Sequence[float],
    fill: float | Sequence[float] | None = None, center: Sequence[float] | None = None,
) -> Any:
    """`affine` for unmarked mask data."""
def center_crop_mask(mask: Any, output_size: int | Sequence[int]) -> Any:
    """`center_crop` for unmarked mask data."""
def crop_mask(mask: Any, top: int, left: int, height: int, width: int) -> Any:
    """`crop` for unmarked mask data."""
def elastic_mask(
    mask: Any, displacement: torch.Tensor | numpy.ndarray, fill: float | Sequence[float] | None = None,
) -> Any:
    """`elastic` for unmarked mask data."""
def horizontal_flip_mask(mask: Any) -> Any:
    """`horizontal_flip` for unmarked mask data."""
def pad_mask(
    mask: Any, padding: int | Sequence[int], fill: float | Sequence[float] | None = None,
    padding_mode: str = "constant",
) -> Any:
    """`pad` for unmarked mask data."""
def perspective_mask(
    mask: Any, startpoints: Sequence[Sequence[float]] | None, endpoints: Sequence[Sequence[float]] | None,
    fill: float | Sequence[float] | None = None, coefficients: Sequence[float] | None = None,
) -> Any:
    """`perspective` for unmarked mask data."""
def resize_mask(
    mask: Any, size: int | Sequence[int] | None,
    interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, max_size: int | None = None,
) -> Any:
    """`resize` for unmarked mask data."""
def resized_crop_mask(mask: Any, top: int, left: int, height: int, width: int, size: int | Sequence[int]) -> Any:
    """`resized_crop` for unmarked mask data."""
def rotate_mask(
    mask: Any, angle: float, expand: bool = False, center: Sequence[float] | None = None,
    fill: float | Sequence[float] | None = None,
) -> Any:
    """`rotate` for unmarked mask data."""
def vertical_flip_mask(mask: Any) -> Any:
    """`vertical_flip` for unmarked mask data."""
def get_size_mask(mask: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`get_size` for unmarked mask data."""
def affine_bounding_boxes(
    bounding_boxes: Any, format: Any, canvas_size: Sequence[int], angle: float, translate: Sequence[float],
    scale: float, shear: float | Sequence[float], center: Sequence[float] | None = None,
    clamping_mode: str | None = "soft",
) -> Any:
    """`affine` for unmarked bounding boxes data."""
def center_crop_bounding_boxes(
    bounding_boxes: Any, format: Any, canvas_size: Sequence[int], output_size: int | Sequence[int],
    clamping_mode: str | None = "soft",
) -> Any:
    """`center_crop` for unmarked bounding boxes data."""
def crop_bounding_boxes(
    bounding_boxes: Any, format: Any, top: int, left: int, height: int, width: int, clamping_mode: str | None = "soft",
) -> Any:
    """`crop` for unmarked bounding boxes data."""
def elastic_bounding_boxes(
    bounding_boxes: Any, format: Any, canvas_size: Sequence[int], displacement: torch.Tensor | numpy.ndarray,
    clamping_mode: str | None = "soft",
) -> Any:
    """`elastic` for unmarked bounding boxes data."""
def horizontal_flip_bounding_boxes(bounding_boxes: Any, format: Any, canvas_size: Sequence[int]) -> Any:
    """`horizontal_flip` for unmarked bounding boxes data."""
def pad_bounding_boxes(
    bounding_boxes: Any, format: Any, canvas_size: Sequence[int], padding: int | Sequence[int],
    padding_mode: str = "constant", clamping_mode: str | None = "soft",
) -> Any:
    """`pad` for unmarked bounding boxes data."""
def perspective_bounding_boxes(
    bounding_boxes: Any, format: Any, canvas_size: Sequence[int], startpoints: Sequence[Sequence[float]] | None,
    endpoints: Sequence[Sequence[float]] | None, coefficients: Sequence[float] | None = None,
    clamping_mode: str | None = "soft",
) -> Any:
    """`perspective` for unmarked bounding boxes data."""
def resize_bounding_boxes(
    bounding_boxes: Any, canvas_size: Sequence[int], size: int | Sequence[int] | None, max_size: int | None = None,
    format: Any = "XYXY", clamping_mode: str | None = "soft",
) -> Any:
    """`resize` for unmarked bounding boxes data."""
def resized_crop_bounding_boxes(
    bounding_boxes: Any, format: Any, top: int, left: int, height: int, width: int, size: int | Sequence[int],
    clamping_mode: str | None = "soft",
) -> Any:
    """`resized_crop` for unmarked bounding boxes data."""
def rotate_bounding_boxes(
    bounding_boxes: Any, format: Any, canvas_size: Sequence[int], angle: float, expand: bool = False,
    center: Sequence[float] | None = None, clamping_mode: str | None = "soft",
) -> Any:
    """`rotate` for unmarked bounding boxes data."""
def vertical_flip_bounding_boxes(bounding_boxes: Any, format: Any, canvas_size: Sequence[int]) -> Any:
    """`vertical_flip` for unmarked bounding boxes data."""
def get_size_bounding_boxes(
    bounding_box: Any, *, layout: str | None = None, device: str | torch.device | None = None,
) -> Any:
    """`get_size` for unmarked bounding boxes data."""
def affine_keypoints(
    keypoints: Any, canvas_size: Sequence[int], angle: float, translate: Sequence[float], scale: float,
    shear: float | Sequence[float], center: Sequence[float] | None = None,
) -> Any:
    """`affine` for unmarked keypoints data."""
def center_crop_keypoints(inpt: Any, canvas_size: Sequence[int], output_size: int | Sequence[int]) -> Any:
    """`center_crop` for unmarked keypoints data."""
def crop_keypoints(keypoints: Any, top: int, left: int, height: int, width: int) -> Any:
    """`crop` for unmarked keypoints data."""
def elastic_keypoints(keypoints: Any, canvas_size: Sequence[int], displacement: torch.Tensor | numpy.ndarray) -> Any:
    """`elastic` for unmarked keypoints data."""
def horizontal_flip_keypoints(keypoints: Any, canvas_size: Sequence[int]) -> Any:
    """`horizontal_flip` for unmarked keypoints data."""
def pad_keypoints(
    keypoints: Any, canvas_size: Sequence[int], padding: int | Sequence[int], padding_mode: str = "constant",
) -> Any:
    """`pad` for unmarked keypoints data."""
def perspective_keypoints(
    keypoints: Any, canvas_size: Sequence[int], startpoints: Sequence[Sequence[float]] | None,
    endpoints: Sequence[Sequence[float]] | None, coefficients: Sequence[float] | None = None,
) -> Any:
    """`perspective` for unmarked keypoints data."""
def resize_keypoints(
    keypoints: Any, size: int | Sequence[int] | None, canvas_size: Sequence[int], max_size: int | None = None,
) -> Any:
    """`resize` for unmarked keypoints data."""
def resized_crop_keypoints(
    keypoints: Any, top: int, left: int, height: int, width: int, size: int | Sequence[int],
) -> Any:
    """`resized_crop` for unmarked keypoints data."""
def rotate_keypoints(
    keypoints: Any, canvas_size: Sequence[int], angle: float, expand: bool = False,
    center: Sequence[float] | None = None,
) -> Any:
    """`rotate` for unmarked keypoints data."""
def vertical_flip_keypoints(keypoints: Any, canvas_size: Sequence[int]) -> Any:
    """`vertical_flip` for unmarked keypoints data."""
def get_size_keypoints(keypoints: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> Any:
    """`get_size` for unmarked keypoints data."""
