"""Pure functions with the names, arguments and results of `torchvision.transforms.v2.functional`.

Each takes a PIL image, a tensor or a NumPy array, and the keywords `layout` and `device`.
"""

from ..core.interpolation import InterpolationMode
from .conversion import pil_to_tensor, to_image, to_pil_image, to_tensor
from .filters import gaussian_blur
from .resizing import resize, resized_crop
from .size import get_dimensions, get_num_channels, get_size
from .values import convert_image_dtype, normalize, to_dtype
from .windows import center_crop, crop, horizontal_flip, pad, vertical_flip

hflip, vflip = horizontal_flip, vertical_flip

__all__ = [
    "InterpolationMode",
    "center_crop",
    "convert_image_dtype",
    "crop",
    "gaussian_blur",
    "get_dimensions",
    "get_num_channels",
    "get_size",
    "hflip",
    "horizontal_flip",
    "normalize",
    "pad",
    "pil_to_tensor",
    "resize",
    "resized_crop",
    "to_dtype",
    "to_image",
    "to_pil_image",
    "to_tensor",
    "vertical_flip",
    "vflip",
]
