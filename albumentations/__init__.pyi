# Written by `make generate`. Change the source instead.
from collections.abc import Callable
from collections.abc import Mapping
from collections.abc import Sequence
import torch
from typing import Any
from .affine import Affine as _Affine
from .affine import Rotate as _Rotate
from .affine import ShiftScaleRotate as _ShiftScaleRotate
from .base import BasicTransform as _BasicTransform
from .base import DualTransform as _DualTransform
from .base import ImageOnlyTransform as _ImageOnlyTransform
from .blurs import Blur as _Blur
from .blurs import GaussianBlur as _GaussianBlur
from .blurs import MedianBlur as _MedianBlur
from .blurs import MotionBlur as _MotionBlur
from .blurs import Sharpen as _Sharpen
from .channels import ChannelDropout as _ChannelDropout
from .channels import ChannelShuffle as _ChannelShuffle
from .colour import ColorJitter as _ColorJitter
from .colour import HueSaturationValue as _HueSaturationValue
from .colour import ToGray as _ToGray
from .compose import Compose as _Compose
from .compression import ImageCompression as _ImageCompression
from .containers import BaseCompose as _BaseCompose
from .containers import OneOf as _OneOf
from .containers import OneOrOther as _OneOrOther
from .containers import RandomOrder as _RandomOrder
from .containers import Sequential as _Sequential
from .containers import SomeOf as _SomeOf
from .crops import CenterCrop as _CenterCrop
from .crops import Crop as _Crop
from .crops import CropNonEmptyMaskIfExists as _CropNonEmptyMaskIfExists
from .crops import RandomCrop as _RandomCrop
from .distortions import ElasticTransform as _ElasticTransform
from .distortions import GridDistortion as _GridDistortion
from .distortions import OpticalDistortion as _OpticalDistortion
from .dropout import CoarseDropout as _CoarseDropout
from .dropout import GridDropout as _GridDropout
from .dropout import PixelDropout as _PixelDropout
from .flips import D4 as _D4
from .flips import HorizontalFlip as _HorizontalFlip
from .flips import RandomRotate90 as _RandomRotate90
from .flips import Transpose as _Transpose
from .flips import VerticalFlip as _VerticalFlip
from .functions import Lambda as _Lambda
from .functions import NoOp as _NoOp
from .histograms import CLAHE as _CLAHE
from .histograms import Equalize as _Equalize
from .noise import GaussNoise as _GaussNoise
from .noise import ISONoise as _ISONoise
from .noise import MultiplicativeNoise as _MultiplicativeNoise
from .padding import Pad as _Pad
from .padding import PadIfNeeded as _PadIfNeeded
from .params import BboxParams
from .params import KeypointParams
from .perspective import Perspective as _Perspective
from .pytorch import ToTensorV2 as _ToTensorV2
from .replaying import ReplayCompose as _ReplayCompose
from .resizes import Downscale as _Downscale
from .resizes import LongestMaxSize as _LongestMaxSize
from .resizes import RandomResizedCrop as _RandomResizedCrop
from .resizes import RandomScale as _RandomScale
from .resizes import RandomSizedBBoxSafeCrop as _RandomSizedBBoxSafeCrop
from .resizes import RandomSizedCrop as _RandomSizedCrop
from .resizes import Resize as _Resize
from .resizes import SmallestMaxSize as _SmallestMaxSize
from .tone import InvertImg as _InvertImg
from .tone import Posterize as _Posterize
from .tone import RGBShift as _RGBShift
from .tone import RandomBrightnessContrast as _RandomBrightnessContrast
from .tone import RandomGamma as _RandomGamma
from .tone import Solarize as _Solarize
from .values import Normalize as _Normalize
from .values import ToFloat as _ToFloat

__all__ = [
    "CLAHE", "D4", "Affine", "BaseCompose", "BasicTransform", "BboxParams", "Blur", "CenterCrop", "ChannelDropout",
    "ChannelShuffle", "CoarseDropout", "ColorJitter", "Compose", "Crop", "CropNonEmptyMaskIfExists", "Downscale",
    "DualTransform", "ElasticTransform", "Equalize", "GaussNoise", "GaussianBlur", "GridDistortion", "GridDropout",
    "HorizontalFlip", "HueSaturationValue", "ISONoise", "ImageCompression", "ImageOnlyTransform", "InvertImg",
    "KeypointParams", "Lambda", "LongestMaxSize", "MedianBlur", "MotionBlur", "MultiplicativeNoise", "NoOp",
    "Normalize", "OneOf", "OneOrOther", "OpticalDistortion", "Pad", "PadIfNeeded", "Perspective", "PixelDropout",
    "Posterize", "RGBShift", "RandomBrightnessContrast", "RandomCrop", "RandomGamma", "RandomOrder",
    "RandomResizedCrop", "RandomRotate90", "RandomScale", "RandomSizedBBoxSafeCrop", "RandomSizedCrop", "ReplayCompose",
    "Resize", "Rotate", "Sequential", "Sharpen", "ShiftScaleRotate", "SmallestMaxSize", "Solarize", "SomeOf", "ToFloat",
    "ToGray", "ToTensorV2", "Transpose", "VerticalFlip",
]

class CLAHE(_CLAHE):
    def __init__(
        self, clip_limit: tuple[float, float] | float = 4.0, tile_grid_size: tuple[int, int] = (8, 8), p: float = 0.5,
        *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class D4(_D4):
    def __init__(self, p: float = 1, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class Affine(_Affine):
    def __init__(
        self, scale: float | Sequence[float] | Mapping[str, float | Sequence[float]] = (1.0, 1.0),
        translate_percent: float | Sequence[float] | Mapping[str, float | Sequence[float]] | None = None,
        translate_px: float | Sequence[float] | Mapping[str, float | Sequence[float]] | None = None,
        rotate: float | Sequence[float] = 0.0,
        shear: float | Sequence[float] | Mapping[str, float | Sequence[float]] = (0.0, 0.0), interpolation: int = 1,
        mask_interpolation: int = 0, fit_output: bool = False, keep_ratio: bool = False,
        rotate_method: str = "largest_box", balanced_scale: bool = False, border_mode: int = 0,
        fill: float | Sequence[float] = 0, fill_mask: float | Sequence[float] = 0, p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class BaseCompose(_BaseCompose):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], p: float, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class BasicTransform(_BasicTransform):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class Blur(_Blur):
    def __init__(
        self, blur_limit: tuple[int, int] | int = (3, 7), p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class CenterCrop(_CenterCrop):
    def __init__(
        self, height: int, width: int, pad_if_needed: bool = False, pad_position: str = "center", border_mode: int = 0,
        fill: float | Sequence[float] = 0.0, fill_mask: float | Sequence[float] = 0.0, p: float = 1.0, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ChannelDropout(_ChannelDropout):
    def __init__(
        self, channel_drop_range: Sequence[int] = (1, 1), fill: float = 0, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ChannelShuffle(_ChannelShuffle):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class CoarseDropout(_CoarseDropout):
    def __init__(
        self, num_holes_range: Sequence[int] = (1, 2), hole_height_range: Sequence[float] = (0.1, 0.2),
        hole_width_range: Sequence[float] = (0.1, 0.2), fill: float | Sequence[float] | str = 0,
        fill_mask: float | Sequence[float] | None = None, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ColorJitter(_ColorJitter):
    def __init__(
        self, brightness: float | Sequence[float] = (0.8, 1.2), contrast: float | Sequence[float] = (0.8, 1.2),
        saturation: float | Sequence[float] = (0.8, 1.2), hue: float | Sequence[float] = (-0.5, 0.5), p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Compose(_Compose):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], bbox_params: BboxParams | dict[str, Any] | None = None,
        keypoint_params: KeypointParams | dict[str, Any] | None = None,
        additional_targets: Mapping[str, str] | None = None, p: float = 1.0, is_check_shapes: bool = True,
        strict: bool = False, mask_interpolation: int | None = None, seed: int | None = None,
        save_applied_params: bool = False, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Crop(_Crop):
    def __init__(
        self, x_min: int = 0, y_min: int = 0, x_max: int = 1024, y_max: int = 1024, pad_if_needed: bool = False,
        pad_position: str = "center", border_mode: int = 0, fill: float | Sequence[float] = 0,
        fill_mask: float | Sequence[float] = 0, p: float = 1.0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class CropNonEmptyMaskIfExists(_CropNonEmptyMaskIfExists):
    def __init__(
        self, height: int, width: int, ignore_values: Sequence[int] | None = None,
        ignore_channels: Sequence[int] | None = None, p: float = 1.0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Downscale(_Downscale):
    def __init__(
        self, scale_range: Sequence[float] = (0.25, 0.25),
        interpolation_pair: Mapping[str, int] = {"upscale": 0, "downscale": 0}, p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class DualTransform(_DualTransform):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class ElasticTransform(_ElasticTransform):
    def __init__(
        self, alpha: float = 1, sigma: float = 50, interpolation: int = 1, approximate: bool = False,
        same_dxdy: bool = False, mask_interpolation: int = 0, noise_distribution: str = "gaussian",
        keypoint_remapping_method: str = "mask", border_mode: int = 0, fill: float | Sequence[float] = 0,
        fill_mask: float | Sequence[float] = 0, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Equalize(_Equalize):
    def __init__(
        self, mode: str = "cv", by_channels: bool = True, mask: Any = None, mask_params: Sequence[str] = (),
        p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class GaussNoise(_GaussNoise):
    def __init__(
        self, std_range: Sequence[float] = (0.2, 0.44), mean_range: Sequence[float] = (0.0, 0.0),
        per_channel: bool = True, noise_scale_factor: float = 1, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class GaussianBlur(_GaussianBlur):
    def __init__(
        self, blur_limit: tuple[int, int] | int = 0, sigma_limit: tuple[float, float] | float = (0.5, 3.0),
        p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class GridDistortion(_GridDistortion):
    def __init__(
        self, num_steps: int = 5, distort_limit: float | Sequence[float] = (-0.3, 0.3), interpolation: int = 1,
        normalized: bool = True, mask_interpolation: int = 0, keypoint_remapping_method: str = "mask", p: float = 0.5,
        border_mode: int = 0, fill: float | Sequence[float] = 0, fill_mask: float | Sequence[float] = 0, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class GridDropout(_GridDropout):
    def __init__(
        self, ratio: float = 0.5, random_offset: bool = True, unit_size_range: Sequence[int] | None = None,
        holes_number_xy: Sequence[int] | None = None, shift_xy: Sequence[int] = (0, 0),
        fill: float | Sequence[float] | str = 0, fill_mask: float | Sequence[float] | None = None, p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class HorizontalFlip(_HorizontalFlip):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class HueSaturationValue(_HueSaturationValue):
    def __init__(
        self, hue_shift_limit: float | Sequence[float] = (-20, 20),
        sat_shift_limit: float | Sequence[float] = (-30, 30), val_shift_limit: float | Sequence[float] = (-20, 20),
        p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ISONoise(_ISONoise):
    def __init__(
        self, color_shift: Sequence[float] = (0.01, 0.05), intensity: Sequence[float] = (0.1, 0.5), p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ImageCompression(_ImageCompression):
    def __init__(
        self, compression_type: str = "jpeg", quality_range: tuple[int, int] = (99, 100), p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ImageOnlyTransform(_ImageOnlyTransform):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class InvertImg(_InvertImg):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class Lambda(_Lambda):
    def __init__(
        self, image: Callable[..., Any] | None = None, mask: Callable[..., Any] | None = None,
        keypoints: Callable[..., Any] | None = None, bboxes: Callable[..., Any] | None = None, name: str | None = None,
        p: float = 1.0, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class LongestMaxSize(_LongestMaxSize):
    def __init__(
        self, max_size: int | Sequence[int] | None = None, max_size_hw: Sequence[int | None] | None = None,
        interpolation: int = 1, mask_interpolation: int = 0, area_for_downscale: str | None = None, p: float = 1, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class MedianBlur(_MedianBlur):
    def __init__(
        self, blur_limit: tuple[int, int] | int = (3, 7), p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class MotionBlur(_MotionBlur):
    def __init__(
        self, blur_limit: tuple[int, int] | int = (3, 7), allow_shifted: bool = True,
        angle_range: tuple[float, float] = (0, 360), direction_range: tuple[float, float] = (-1.0, 1.0), p: float = 0.5,
        *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class MultiplicativeNoise(_MultiplicativeNoise):
    def __init__(
        self, multiplier: Sequence[float] = (0.9, 1.1), per_channel: bool = False, elementwise: bool = False,
        p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class NoOp(_NoOp):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class Normalize(_Normalize):
    def __init__(
        self, mean: float | Sequence[float] = (0.485, 0.456, 0.406),
        std: float | Sequence[float] = (0.229, 0.224, 0.225), max_pixel_value: float = 255.0,
        normalization: str = "standard", p: float = 1.0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class OneOf(_OneOf):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class OneOrOther(_OneOrOther):
    def __init__(
        self, first: Any = None, second: Any = None, transforms: Sequence[Callable[..., Any]] | None = None,
        p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class OpticalDistortion(_OpticalDistortion):
    def __init__(
        self, distort_limit: float | Sequence[float] = (-0.05, 0.05), interpolation: int = 1,
        mask_interpolation: int = 0, mode: str = "camera", keypoint_remapping_method: str = "mask", p: float = 0.5,
        border_mode: int = 0, fill: float | Sequence[float] = 0, fill_mask: float | Sequence[float] = 0, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Pad(_Pad):
    def __init__(
        self, padding: int | Sequence[int] = 0, fill: float | Sequence[float] = 0,
        fill_mask: float | Sequence[float] = 0, border_mode: int = 0, p: float = 1.0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class PadIfNeeded(_PadIfNeeded):
    def __init__(
        self, min_height: int | None = 1024, min_width: int | None = 1024, pad_height_divisor: int | None = None,
        pad_width_divisor: int | None = None, position: str = "center", border_mode: int = 0,
        fill: float | Sequence[float] = 0, fill_mask: float | Sequence[float] = 0, p: float = 1.0, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Perspective(_Perspective):
    def __init__(
        self, scale: float | Sequence[float] = (0.05, 0.1), keep_size: bool = True, fit_output: bool = False,
        interpolation: int = 1, mask_interpolation: int = 0, border_mode: int = 0, fill: float | Sequence[float] = 0,
        fill_mask: float | Sequence[float] = 0, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class PixelDropout(_PixelDropout):
    def __init__(
        self, dropout_prob: float = 0.01, per_channel: bool = False, drop_value: float | Sequence[float] | None = 0,
        mask_drop_value: float | Sequence[float] | None = None, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Posterize(_Posterize):
    def __init__(
        self, num_bits: int | Sequence[int] | Sequence[Sequence[int]] = 4, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RGBShift(_RGBShift):
    def __init__(
        self, r_shift_limit: float | Sequence[float] = (-20, 20), g_shift_limit: float | Sequence[float] = (-20, 20),
        b_shift_limit: float | Sequence[float] = (-20, 20), p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomBrightnessContrast(_RandomBrightnessContrast):
    def __init__(
        self, brightness_limit: float | Sequence[float] = (-0.2, 0.2),
        contrast_limit: float | Sequence[float] = (-0.2, 0.2), brightness_by_max: bool = True,
        ensure_safe_range: bool = False, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomCrop(_RandomCrop):
    def __init__(
        self, height: int, width: int, pad_if_needed: bool = False, pad_position: str = "center", border_mode: int = 0,
        fill: float | Sequence[float] = 0.0, fill_mask: float | Sequence[float] = 0.0, p: float = 1.0, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomGamma(_RandomGamma):
    def __init__(
        self, gamma_limit: float | Sequence[float] = (80, 120), p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomOrder(_RandomOrder):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], n: int = 1, replace: bool = False, p: float = 1, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomResizedCrop(_RandomResizedCrop):
    def __init__(
        self, size: Sequence[int], scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (0.75, 1.3333333333333333), interpolation: int = 1, mask_interpolation: int = 0,
        area_for_downscale: str | None = None, p: float = 1.0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomRotate90(_RandomRotate90):
    def __init__(self, p: float = 1, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomScale(_RandomScale):
    def __init__(
        self, scale_limit: float | Sequence[float] = (-0.1, 0.1), interpolation: int = 1, mask_interpolation: int = 0,
        area_for_downscale: str | None = None, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomSizedBBoxSafeCrop(_RandomSizedBBoxSafeCrop):
    def __init__(
        self, height: int, width: int, erosion_rate: float = 0.0, interpolation: int = 1, mask_interpolation: int = 0,
        p: float = 1.0, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomSizedCrop(_RandomSizedCrop):
    def __init__(
        self, min_max_height: Sequence[int], size: Sequence[int], w2h_ratio: float = 1.0, interpolation: int = 1,
        mask_interpolation: int = 0, area_for_downscale: str | None = None, p: float = 1.0, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ReplayCompose(_ReplayCompose):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], bbox_params: BboxParams | dict[str, Any] | None = None,
        keypoint_params: KeypointParams | dict[str, Any] | None = None,
        additional_targets: Mapping[str, str] | None = None, p: float = 1.0, is_check_shapes: bool = True,
        save_key: str = "replay", *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Resize(_Resize):
    def __init__(
        self, height: int, width: int, interpolation: int = 1, mask_interpolation: int = 0,
        area_for_downscale: str | None = None, p: float = 1, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Rotate(_Rotate):
    def __init__(
        self, limit: float | Sequence[float] = (-90, 90), interpolation: int = 1, border_mode: int = 0,
        rotate_method: str = "largest_box", crop_border: bool = False, mask_interpolation: int = 0,
        fill: float | Sequence[float] = 0, fill_mask: float | Sequence[float] = 0, p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Sequential(_Sequential):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Sharpen(_Sharpen):
    def __init__(
        self, alpha: tuple[float, float] = (0.2, 0.5), lightness: tuple[float, float] = (0.5, 1.0),
        method: str = "kernel", kernel_size: int = 5, sigma: float = 1.0, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ShiftScaleRotate(_ShiftScaleRotate):
    def __init__(
        self, shift_limit: float | Sequence[float] = (-0.0625, 0.0625),
        scale_limit: float | Sequence[float] = (-0.1, 0.1), rotate_limit: float | Sequence[float] = (-45, 45),
        interpolation: int = 1, border_mode: int = 0, shift_limit_x: float | Sequence[float] | None = None,
        shift_limit_y: float | Sequence[float] | None = None, rotate_method: str = "largest_box",
        mask_interpolation: int = 0, fill: float | Sequence[float] = 0, fill_mask: float | Sequence[float] = 0,
        p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class SmallestMaxSize(_SmallestMaxSize):
    def __init__(
        self, max_size: int | Sequence[int] | None = None, max_size_hw: Sequence[int | None] | None = None,
        interpolation: int = 1, mask_interpolation: int = 0, area_for_downscale: str | None = None, p: float = 1, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Solarize(_Solarize):
    def __init__(
        self, threshold_range: Sequence[float] = (0.5, 0.5), p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class SomeOf(_SomeOf):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], n: int = 1, replace: bool = False, p: float = 1, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ToFloat(_ToFloat):
    def __init__(
        self, max_value: float | None = None, p: float = 1.0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ToGray(_ToGray):
    def __init__(
        self, num_output_channels: int = 3, method: str = "weighted_average", p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ToTensorV2(_ToTensorV2):
    def __init__(
        self, transpose_mask: bool = False, p: float = 1.0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Transpose(_Transpose):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class VerticalFlip(_VerticalFlip):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

from . import pytorch as pytorch
