"""Pure functions with the names, arguments and results of `torchvision.transforms.v2.functional`.

Each takes a PIL image, a tensor or a NumPy array, and the keywords `layout` and `device`.
"""

from ..core.interpolation import InterpolationMode
from . import per_type
from .blocks import depth_to_space, space_to_depth
from .colour import (
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    grayscale_to_rgb,
    permute_channels,
    rgb_to_grayscale,
    select_channels,
)
from .conversion import pil_to_tensor, to_image, to_pil_image, to_tensor
from .coordinates import (
    clamp_bounding_boxes,
    clamp_keypoints,
    convert_bounding_box_format,
    sanitize_bounding_boxes,
    sanitize_keypoints,
)
from .degradation import gaussian_noise, jpeg
from .dispatch import is_pure_tensor, register_kernel
from .distortions import grid_distortion, optical_distortion
from .erasing import erase
from .filters import adjust_sharpness, box_blur, gaussian_blur, median_blur, motion_blur
from .histograms import clahe
from .hsv import shift_hsv
from .multi_crop import five_crop, ten_crop
from .patches import patchify, resize_to_budget, tile
from .per_type import *  # noqa: F403
from .resizing import resize, resized_crop
from .size import get_dimensions, get_image_size, get_num_channels, get_num_frames, get_size
from .slicing import slice
from .tone import adjust_brightness, adjust_gamma, autocontrast, equalize, invert, posterize, solarize
from .turns import rot90, transpose
from .values import convert_image_dtype, normalize, to_dtype
from .video import uniform_temporal_subsample
from .warps import affine, elastic, elastic_transform, perspective, rotate
from .windows import center_crop, crop, horizontal_flip, pad, vertical_flip

hflip, vflip, get_image_num_channels = horizontal_flip, vertical_flip, get_num_channels
to_grayscale = rgb_to_grayscale

__all__ = [
    "InterpolationMode",
    "adjust_brightness",
    "adjust_contrast",
    "adjust_gamma",
    "adjust_hue",
    "adjust_saturation",
    "adjust_sharpness",
    "affine",
    "autocontrast",
    "box_blur",
    "center_crop",
    "clahe",
    "clamp_bounding_boxes",
    "clamp_keypoints",
    "convert_bounding_box_format",
    "convert_image_dtype",
    "crop",
    "depth_to_space",
    "elastic",
    "elastic_transform",
    "equalize",
    "erase",
    "five_crop",
    "gaussian_blur",
    "gaussian_noise",
    "get_dimensions",
    "get_image_num_channels",
    "get_image_size",
    "get_num_channels",
    "get_num_frames",
    "get_size",
    "grayscale_to_rgb",
    "grid_distortion",
    "hflip",
    "horizontal_flip",
    "invert",
    "is_pure_tensor",
    "jpeg",
    "median_blur",
    "motion_blur",
    "normalize",
    "optical_distortion",
    "pad",
    "patchify",
    "permute_channels",
    "perspective",
    "pil_to_tensor",
    "posterize",
    "register_kernel",
    "resize",
    "resize_to_budget",
    "resized_crop",
    "rgb_to_grayscale",
    "rot90",
    "rotate",
    "sanitize_bounding_boxes",
    "sanitize_keypoints",
    "select_channels",
    "shift_hsv",
    "slice",
    "solarize",
    "space_to_depth",
    "ten_crop",
    "tile",
    "to_dtype",
    "to_grayscale",
    "to_image",
    "to_pil_image",
    "to_tensor",
    "transpose",
    "uniform_temporal_subsample",
    "vertical_flip",
    "vflip",
]
__all__ += per_type.__all__
