"""A call of every function that the torch back end serves, and ways to make it serve them."""

from unittest import mock

import torch
from torch.overrides import TorchFunctionMode

from pixmill.core import interception

_CORNERS = [[0, 0], [9, 0], [9, 7], [0, 7]], [[1, 1], [8, 0], [10, 6], [0, 8]]


def _field(x):
    steps = torch.arange(x.shape[-2] * x.shape[-1] * 2, dtype=torch.float64)
    return (steps.sin() / 5).view(1, *x.shape[-2:], 2).to(x.dtype if x.is_floating_point() else torch.float32)


SHARED = {
    "adjust_brightness": lambda F, x: F.adjust_brightness(x, 1.3),
    "adjust_contrast": lambda F, x: F.adjust_contrast(x, 1.4),
    "adjust_gamma": lambda F, x: F.adjust_gamma(x, 1.7, 1.2),
    "adjust_hue": lambda F, x: F.adjust_hue(x, -0.23),
    "adjust_saturation": lambda F, x: F.adjust_saturation(x, 1.6),
    "adjust_sharpness": lambda F, x: F.adjust_sharpness(x, 1.8),
    "affine": lambda F, x: F.affine(x, 17.0, [1, -2], 1.13, [4.0, -6.0], F.InterpolationMode.BILINEAR),
    "affine nearest": lambda F, x: F.affine(x, 17.0, [1, -2], 1.13, [4.0, -6.0], fill=[1.0]),
    "autocontrast": lambda F, x: F.autocontrast(x),
    "center_crop": lambda F, x: F.center_crop(x, [3, 30]),
    "convert_image_dtype": lambda F, x: F.convert_image_dtype(x, torch.float64),
    "crop": lambda F, x: F.crop(x, 1, 2, 3, 3),
    "elastic": lambda F, x: F.elastic(x, _field(x)),
    "erase": lambda F, x: F.erase(x, 1, 2, 3, 2, torch.ones(3, 1, 1, dtype=x.dtype)),
    "five_crop": lambda F, x: torch.stack(F.five_crop(x, [3, 4])),
    "gaussian_blur": lambda F, x: F.gaussian_blur(x, [5, 3], [1.1, 0.7]),
    "gaussian_noise": lambda F, x: F.gaussian_noise(x, 0.1, 0.2),
    "grayscale_to_rgb": lambda F, x: F.grayscale_to_rgb(x[..., :1, :, :]),
    "horizontal_flip": lambda F, x: F.horizontal_flip(x),
    "invert": lambda F, x: F.invert(x),
    "normalize": lambda F, x: F.normalize(x, [0.4, 0.5, 0.6], [0.5, 0.7, 0.9]),
    "pad": lambda F, x: F.pad(x, [1, 2, -1, 3], [0.0, 1.0, 1.0]),
    "pad edge": lambda F, x: F.pad(x, [1, 2], None, "edge"),
    "pad reflect": lambda F, x: F.pad(x, [3, 2], None, "reflect"),
    "pad symmetric": lambda F, x: F.pad(x, [3, 2], None, "symmetric"),
    "permute_channels": lambda F, x: F.permute_channels(x, [2, 0, 1]),
    "perspective": lambda F, x: F.perspective(x, *_CORNERS),
    "posterize": lambda F, x: F.posterize(x, 3),
    "resize": lambda F, x: F.resize(x, [4]),
    "resize bicubic": lambda F, x: F.resize(x, [9, 4], F.InterpolationMode.BICUBIC),
    "resize without antialias": lambda F, x: F.resize(x, [3, 11], antialias=False),
    "resize nearest": lambda F, x: F.resize(x, [9, 4], F.InterpolationMode.NEAREST_EXACT),
    "resized_crop": lambda F, x: F.resized_crop(x, 1, 0, 4, 5, [6, 3]),
    "rgb_to_grayscale": lambda F, x: F.rgb_to_grayscale(x),
    "rotate": lambda F, x: F.rotate(x, 31.0, F.InterpolationMode.BILINEAR, expand=True),
    "rotate a quarter": lambda F, x: F.rotate(x, 90.0, expand=True),
    "solarize": lambda F, x: F.solarize(x, 0.6 if x.is_floating_point() else 100),
    "ten_crop": lambda F, x: torch.stack(F.ten_crop(x, [3, 4])),
    "to_dtype": lambda F, x: F.to_dtype(x, torch.float64, True),
    "to_image": lambda F, x: F.horizontal_flip(F.to_image(x)) + 0,
    "uniform_temporal_subsample": lambda F, x: F.uniform_temporal_subsample(x, 3),
    "vertical_flip": lambda F, x: F.vertical_flip(x),
}
"""torchvision has these too. Each takes a batch of RGB images of at least 5 x 5 pixels."""

OURS = {
    "box_blur": lambda F, x: F.box_blur(x, (3, 5)),
    "median_blur": lambda F, x: F.median_blur(x, 3),
    "motion_blur": lambda F, x: F.motion_blur(x, 5, 30.0, 0.4),
    "affine bicubic": lambda F, x: F.affine(x, 17.0, [1, -2], 1.13, [4.0, -6.0], "bicubic", [1.0, 0.0, 1.0]),
    "contrast of bands": lambda F, x: F.adjust_contrast(x[:, :2], 1.4),
    "saturation of bands": lambda F, x: F.adjust_saturation(x[:, :2], 1.4),
    "select_channels": lambda F, x: F.select_channels(x, [2, 2]),
    "shift_hsv": lambda F, x: F.shift_hsv(x, -33.3, 20, -9, sat_gain=0.8),
    "depth_to_space": lambda F, x: F.depth_to_space(x.repeat(1, 4, 1, 1).roll(1, 1), 2),
    "elastic bicubic": lambda F, x: F.elastic(x, _field(x), "bicubic", 1),
    "patchify": lambda F, x: F.patchify(x[..., :4, :4], (1, 2), 2, 2),
    "patchify a video": lambda F, x: F.patchify(x[..., :4, :4], 2, 1, 3, video=True, channels_last=True),
    "grid_distortion": lambda F, x: F.grid_distortion(x, [1.1, 0.8, 1.05], [0.9, 1.2, 1.0]),
    "optical_distortion": lambda F, x: F.optical_distortion(x, 0.3, padding_mode="symmetric"),
    "patchify with channels last": lambda F, x: F.patchify(x[..., :4, :4], 2, 1, 2, channels_last=True),
    "rot90": lambda F, x: F.rot90(x),
    "transpose": lambda F, x: F.transpose(x),
    "resize box": lambda F, x: F.resize(x, [3, 4], "box"),
    "resize lanczos": lambda F, x: F.resize(x, [9, 4], "lanczos"),
    "resize to a column": lambda F, x: F.resize(x, [3, 1]),
    "resize_to_budget": lambda F, x: F.resize_to_budget(x, 2, 16),
    "rotate mirrored": lambda F, x: F.rotate(x, 31.0, "bilinear", padding_mode="reflect"),
    "slice": lambda F, x: F.slice(x, [-1, 1, 2], [4, 3, 9], axes=[0, 1, 3], out_of_bounds_policy="pad", fill_values=1),
    "space_to_depth": lambda F, x: F.space_to_depth(x[..., :4, :4], 2),
    "space_to_depth CRD": lambda F, x: F.space_to_depth(x[..., :4, :4], 2, "CRD"),
    "tile": lambda F, x: F.tile(x[..., :4, :4], (2, 1)),
}
CALLS = SHARED | OURS

WITHOUT_DERIVATIVE = {
    "equalize": lambda F, x: F.equalize(x),
}
"""They have a form, which serves traces and other devices."""


def in_torch_ops():
    """Within, every tensor takes the torch back end, as one on a device without kernels would."""
    return mock.patch.object(interception, "is_intercepted", side_effect=lambda: not interception._state.aside)


class Operations(TorchFunctionMode):
    """Collects the names of the torch functions that are called."""

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        self.names.append(func.__name__)
        return func(*args, **kwargs or {})
