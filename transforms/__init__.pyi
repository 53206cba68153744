# Written by `make generate`. Change the source instead.
from collections.abc import Callable
from collections.abc import Sequence
import torch
import torch.nn.modules.container
from typing import Any
from .. import functional
from ..core.enums import AutoAugmentPolicy
from ..core.interpolation import InterpolationMode
from ..pipeline.base import Transform
from ..pipeline.sample import check_type
from ..pipeline.sample import has_all
from ..pipeline.sample import has_any
from ..pipeline.sample import query_chw
from ..pipeline.sample import query_size
from .blocks import DepthToSpace as _DepthToSpace
from .blocks import SpaceToDepth as _SpaceToDepth
from .branching import MultiView as _MultiView
from .branching import RandomApply as _RandomApply
from .branching import RandomChoice as _RandomChoice
from .branching import RandomOrder as _RandomOrder
from .colour import ColorJitter as _ColorJitter
from .colour import Grayscale as _Grayscale
from .colour import RGB as _RGB
from .colour import RandomAutocontrast as _RandomAutocontrast
from .colour import RandomChannelPermutation
from .colour import RandomEqualize as _RandomEqualize
from .colour import RandomGrayscale as _RandomGrayscale
from .colour import RandomInvert as _RandomInvert
from .colour import RandomPhotometricDistort as _RandomPhotometricDistort
from .colour import RandomPosterize as _RandomPosterize
from .colour import RandomShiftHSV as _RandomShiftHSV
from .colour import RandomSolarize as _RandomSolarize
from .colour import SelectChannels as _SelectChannels
from .containers import Compose as _Compose
from .containers import Identity
from .containers import Lambda as _Lambda
from .conversion import PILToTensor
from .conversion import ToImage
from .conversion import ToPILImage as _ToPILImage
from .conversion import ToPureTensor
from .conversion import ToTensor
from .coordinates import ClampBoundingBoxes as _ClampBoundingBoxes
from .coordinates import ClampKeyPoints
from .coordinates import ConvertBoundingBoxFormat as _ConvertBoundingBoxFormat
from .coordinates import SetClampingMode as _SetClampingMode
from .coordinates import get_bounding_boxes
from .coordinates import get_keypoints
from .degradation import GaussianNoise as _GaussianNoise
from .degradation import JPEG as _JPEG
from .degradation import RandomErasing as _RandomErasing
from .distortions import RandomGridDistortion as _RandomGridDistortion
from .distortions import RandomOpticalDistortion as _RandomOpticalDistortion
from .filters import BoxBlur as _BoxBlur
from .filters import CLAHE as _CLAHE
from .filters import GaussianBlur as _GaussianBlur
from .filters import MedianBlur as _MedianBlur
from .filters import MotionBlur as _MotionBlur
from .filters import RandomAdjustSharpness as _RandomAdjustSharpness
from .iou_crop import RandomIoUCrop as _RandomIoUCrop
from .linear import LinearTransformation as _LinearTransformation
from .mixing import CutMix as _CutMix
from .mixing import MixUp as _MixUp
from .multi_crop import FiveCrop as _FiveCrop
from .multi_crop import TenCrop as _TenCrop
from .patches import Patchify as _Patchify
from .patches import ResizeToBudget as _ResizeToBudget
from .per_sample import PerSample as _PerSample
from .policies import AugMix as _AugMix
from .policies import AutoAugment as _AutoAugment
from .policies import RandAugment as _RandAugment
from .policies import TrivialAugmentWide as _TrivialAugmentWide
from .rescaling import Letterbox as _Letterbox
from .rescaling import RandomResize as _RandomResize
from .rescaling import RandomShortestSize as _RandomShortestSize
from .rescaling import RandomZoomOut as _RandomZoomOut
from .rescaling import ScaleJitter as _ScaleJitter
from .resizing import RandomResizedCrop as _RandomResizedCrop
from .resizing import Resize as _Resize
from .sample_mixing import CopyPaste as _CopyPaste
from .sample_mixing import DetectionMixUp as _DetectionMixUp
from .sample_mixing import Mosaic as _Mosaic
from .sanitizing import SanitizeBoundingBoxes as _SanitizeBoundingBoxes
from .sanitizing import SanitizeKeyPoints as _SanitizeKeyPoints
from .turns import RandomRot90 as _RandomRot90
from .turns import RandomTranspose as _RandomTranspose
from .values import ConvertImageDtype as _ConvertImageDtype
from .values import Normalize as _Normalize
from .values import ToDtype as _ToDtype
from .video import UniformTemporalSubsample as _UniformTemporalSubsample
from .warps import ElasticTransform as _ElasticTransform
from .warps import RandomAffine as _RandomAffine
from .warps import RandomPerspective as _RandomPerspective
from .warps import RandomRotation as _RandomRotation
from .windows import CenterCrop as _CenterCrop
from .windows import Pad as _Pad
from .windows import RandomCrop as _RandomCrop
from .windows import RandomHorizontalFlip as _RandomHorizontalFlip
from .windows import RandomVerticalFlip as _RandomVerticalFlip

__all__ = [
    "CLAHE", "JPEG", "RGB", "AugMix", "AutoAugment", "AutoAugmentPolicy", "BoxBlur", "CenterCrop", "ClampBoundingBoxes",
    "ClampKeyPoints", "ColorJitter", "Compose", "ConvertBoundingBoxFormat", "ConvertImageDtype", "CopyPaste", "CutMix",
    "DepthToSpace", "DetectionMixUp", "ElasticTransform", "FiveCrop", "GaussianBlur", "GaussianNoise", "Grayscale",
    "Identity", "InterpolationMode", "Lambda", "Letterbox", "LinearTransformation", "MedianBlur", "MixUp", "Mosaic",
    "MotionBlur", "MultiView", "Normalize", "PILToTensor", "Pad", "Patchify", "PerSample", "RandAugment",
    "RandomAdjustSharpness", "RandomAffine", "RandomApply", "RandomAutocontrast", "RandomChannelPermutation",
    "RandomChoice", "RandomCrop", "RandomEqualize", "RandomErasing", "RandomGrayscale", "RandomGridDistortion",
    "RandomHorizontalFlip", "RandomInvert", "RandomIoUCrop", "RandomOpticalDistortion", "RandomOrder",
    "RandomPerspective", "RandomPhotometricDistort", "RandomPosterize", "RandomResize", "RandomResizedCrop",
    "RandomRot90", "RandomRotation", "RandomShiftHSV", "RandomShortestSize", "RandomSolarize", "RandomTranspose",
    "RandomVerticalFlip", "RandomZoomOut", "Resize", "ResizeToBudget", "SanitizeBoundingBoxes", "SanitizeKeyPoints",
    "ScaleJitter", "SelectChannels", "SetClampingMode", "SpaceToDepth", "TenCrop", "ToDtype", "ToImage", "ToPILImage",
    "ToPureTensor", "ToTensor", "Transform", "TrivialAugmentWide", "UniformTemporalSubsample", "check_type",
    "functional", "get_bounding_boxes", "get_keypoints", "has_all", "has_any", "query_chw", "query_size",
]

class CLAHE(_CLAHE):
    def __init__(
        self, clip_limit: float | Sequence[float] = 4.0, grid_size: int | Sequence[int] = 8, per_channel: bool = False,
        *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class JPEG(_JPEG):
    def __init__(
        self, quality: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RGB(_RGB):
    def __init__(self, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class AugMix(_AugMix):
    def __init__(
        self, severity: int = 3, mixture_width: int = 3, chain_depth: int = -1, alpha: float = 1.0,
        all_ops: bool = True, interpolation: str | InterpolationMode | int = "bilinear",
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = None, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class AutoAugment(_AutoAugment):
    def __init__(
        self, policy: AutoAugmentPolicy = AutoAugmentPolicy.IMAGENET,
        interpolation: str | InterpolationMode | int = "nearest",
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = None, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class BoxBlur(_BoxBlur):
    def __init__(
        self, kernel_size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class CenterCrop(_CenterCrop):
    def __init__(
        self, size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ClampBoundingBoxes(_ClampBoundingBoxes):
    def __init__(
        self, clamping_mode: str | None = "auto", *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ColorJitter(_ColorJitter):
    def __init__(
        self, brightness: float | Sequence[float] | None = None, contrast: float | Sequence[float] | None = None,
        saturation: float | Sequence[float] | None = None, hue: float | Sequence[float] | None = None, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Compose(_Compose):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ConvertBoundingBoxFormat(_ConvertBoundingBoxFormat):
    def __init__(self, format: Any, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class ConvertImageDtype(_ConvertImageDtype):
    def __init__(
        self, dtype: torch.dtype = torch.float32, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class CopyPaste(_CopyPaste):
    def __init__(
        self, dataset: Any = None, p: float = 1.0, share: float = 0.5,
        interpolation: str | InterpolationMode | int = "bilinear", antialias: bool | None = True, *,
        pre_transform: Callable[..., Any] | None = None, per_image: Sequence[str | int] | None = None,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class CutMix(_CutMix):
    def __init__(
        self, *, alpha: float = 1.0, num_classes: int | None = None,
        labels_getter: Callable[[Any], Any] | str | Sequence[str] | None = "default", layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class DepthToSpace(_DepthToSpace):
    def __init__(
        self, block_size: int, mode: str = "DCR", *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class DetectionMixUp(_DetectionMixUp):
    def __init__(
        self, dataset: Any = None, p: float = 1.0, alpha: float = 32.0,
        interpolation: str | InterpolationMode | int = "bilinear", antialias: bool | None = True, *,
        pre_transform: Callable[..., Any] | None = None, per_image: Sequence[str | int] | None = None,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ElasticTransform(_ElasticTransform):
    def __init__(
        self, alpha: float | Sequence[float] = 50.0, sigma: float | Sequence[float] = 5.0,
        interpolation: str | InterpolationMode | int = "bilinear",
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0, *,
        padding_mode: str = "constant", layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class FiveCrop(_FiveCrop):
    def __init__(
        self, size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class GaussianBlur(_GaussianBlur):
    def __init__(
        self, kernel_size: int | Sequence[int], sigma: float | Sequence[float] = (0.1, 2.0), *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class GaussianNoise(_GaussianNoise):
    def __init__(
        self, mean: float = 0.0, sigma: float = 0.1, clip: bool = True, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Grayscale(_Grayscale):
    def __init__(
        self, num_output_channels: int = 1, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Lambda(_Lambda):
    def __init__(
        self, lambd: Callable[[Any], Any], *types: type, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Letterbox(_Letterbox):
    def __init__(
        self, size: int | Sequence[int],
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0,
        interpolation: str | InterpolationMode | int = "bilinear", antialias: bool | None = True, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class LinearTransformation(_LinearTransformation):
    def __init__(
        self, transformation_matrix: torch.Tensor, mean_vector: torch.Tensor, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class MedianBlur(_MedianBlur):
    def __init__(
        self, kernel_size: int, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class MixUp(_MixUp):
    def __init__(
        self, *, alpha: float = 1.0, num_classes: int | None = None,
        labels_getter: Callable[[Any], Any] | str | Sequence[str] | None = "default", layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Mosaic(_Mosaic):
    def __init__(
        self, size: int | Sequence[int], dataset: Any = None, p: float = 1.0,
        center_range: Sequence[float] = (0.25, 0.75),
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0,
        interpolation: str | InterpolationMode | int = "bilinear", antialias: bool | None = True, *,
        pre_transform: Callable[..., Any] | None = None, per_image: Sequence[str | int] | None = None,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class MotionBlur(_MotionBlur):
    def __init__(
        self, kernel_size: int, angle: float | Sequence[float] = (0.0, 360.0), direction: float | Sequence[float] = 0.0,
        *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class MultiView(_MultiView):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Normalize(_Normalize):
    def __init__(
        self, mean: Sequence[float], std: Sequence[float], inplace: bool = False, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Pad(_Pad):
    def __init__(
        self, padding: int | Sequence[int],
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0,
        padding_mode: str = "constant", *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Patchify(_Patchify):
    def __init__(
        self, patch_size: int | Sequence[int], merge_size: int = 1, temporal_patch_size: int = 1, video: bool = False,
        channels_last: bool = False, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class PerSample(_PerSample):
    def __init__(
        self, pipeline: Callable[..., Any], *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandAugment(_RandAugment):
    def __init__(
        self, num_ops: int = 2, magnitude: int = 9, num_magnitude_bins: int = 31,
        interpolation: str | InterpolationMode | int = "nearest",
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = None, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomAdjustSharpness(_RandomAdjustSharpness):
    def __init__(
        self, sharpness_factor: float, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomAffine(_RandomAffine):
    def __init__(
        self, degrees: float | Sequence[float], translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None, shear: float | Sequence[float] | None = None,
        interpolation: str | InterpolationMode | int = "nearest",
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0,
        center: Sequence[float] | None = None, *, padding_mode: str = "constant",
        size: int | Sequence[int] | None = None, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomApply(_RandomApply):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]] | torch.nn.modules.container.ModuleList, p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomAutocontrast(_RandomAutocontrast):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomChoice(_RandomChoice):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], p: list[float] | None = None, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomCrop(_RandomCrop):
    def __init__(
        self, size: int | Sequence[int], padding: int | Sequence[int] | None = None, pad_if_needed: bool = False,
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0,
        padding_mode: str = "constant", *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomEqualize(_RandomEqualize):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomErasing(_RandomErasing):
    def __init__(
        self, p: float = 0.5, scale: Sequence[float] = (0.02, 0.33), ratio: Sequence[float] = (0.3, 3.3),
        value: float | Sequence[float] | str = 0.0, inplace: bool = False, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomGrayscale(_RandomGrayscale):
    def __init__(self, p: float = 0.1, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomGridDistortion(_RandomGridDistortion):
    def __init__(
        self, num_steps: int = 5, distortion_scale: float = 0.3, p: float = 0.5,
        interpolation: str | InterpolationMode | int = "bilinear", *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomHorizontalFlip(_RandomHorizontalFlip):
    def __init__(
        self, p: float = 0.5, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomInvert(_RandomInvert):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomIoUCrop(_RandomIoUCrop):
    def __init__(
        self, min_scale: float = 0.3, max_scale: float = 1.0, min_aspect_ratio: float = 0.5,
        max_aspect_ratio: float = 2.0, sampler_options: Sequence[float] | None = None, trials: int = 40, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomOpticalDistortion(_RandomOpticalDistortion):
    def __init__(
        self, k: float | Sequence[float] = 0.05, mode: str = "camera", p: float = 0.5,
        interpolation: str | InterpolationMode | int = "bilinear",
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0, *,
        padding_mode: str = "constant", layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomOrder(_RandomOrder):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomPerspective(_RandomPerspective):
    def __init__(
        self, distortion_scale: float = 0.5, p: float = 0.5, interpolation: str | InterpolationMode | int = "bilinear",
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0, *,
        padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomPhotometricDistort(_RandomPhotometricDistort):
    def __init__(
        self, brightness: tuple[float, float] = (0.875, 1.125), contrast: tuple[float, float] = (0.5, 1.5),
        saturation: tuple[float, float] = (0.5, 1.5), hue: tuple[float, float] = (-0.05, 0.05), p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomPosterize(_RandomPosterize):
    def __init__(
        self, bits: int, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomResize(_RandomResize):
    def __init__(
        self, min_size: int, max_size: int, interpolation: str | InterpolationMode | int = "bilinear",
        antialias: bool | None = True, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomResizedCrop(_RandomResizedCrop):
    def __init__(
        self, size: int | Sequence[int], scale: tuple[float, float] = (0.08, 1.0),
        ratio: tuple[float, float] = (0.75, 1.3333333333333333),
        interpolation: str | InterpolationMode | int = "bilinear", antialias: bool | None = True, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomRot90(_RandomRot90):
    def __init__(
        self, k: int | Sequence[int] = (0, 1, 2, 3), *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomRotation(_RandomRotation):
    def __init__(
        self, degrees: float | Sequence[float], interpolation: str | InterpolationMode | int = "nearest",
        expand: bool = False, center: Sequence[float] | None = None,
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0, *,
        padding_mode: str = "constant", size: int | Sequence[int] | None = None, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomShiftHSV(_RandomShiftHSV):
    def __init__(
        self, hue_shift: float | Sequence[float] = 0.0, sat_shift: float | Sequence[float] = 0.0,
        val_shift: float | Sequence[float] = 0.0, sat_gain: float | Sequence[float] = 0.0,
        val_gain: float | Sequence[float] = 0.0, p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomShortestSize(_RandomShortestSize):
    def __init__(
        self, min_size: Sequence[int] | int, max_size: int | None = None,
        interpolation: str | InterpolationMode | int = "bilinear", antialias: bool | None = True, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomSolarize(_RandomSolarize):
    def __init__(
        self, threshold: float, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomTranspose(_RandomTranspose):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomVerticalFlip(_RandomVerticalFlip):
    def __init__(
        self, p: float = 0.5, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomZoomOut(_RandomZoomOut):
    def __init__(
        self, fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = 0,
        side_range: Sequence[float] = (1.0, 4.0), p: float = 0.5, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Resize(_Resize):
    def __init__(
        self, size: int | Sequence[int] | None, interpolation: str | InterpolationMode | int = "bilinear",
        max_size: int | None = None, antialias: bool | None = True, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ResizeToBudget(_ResizeToBudget):
    def __init__(
        self, multiple: int, max_pixels: int, min_pixels: int = 0,
        interpolation: str | InterpolationMode | int = "bilinear", antialias: bool | None = True, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class SanitizeBoundingBoxes(_SanitizeBoundingBoxes):
    def __init__(
        self, min_size: float = 1.0, min_area: float = 1.0,
        labels_getter: Callable[[Any], Any] | str | Sequence[str] | None = "default", *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class SanitizeKeyPoints(_SanitizeKeyPoints):
    def __init__(
        self, labels_getter: Callable[[Any], Any] | str | Sequence[str] | None = None, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ScaleJitter(_ScaleJitter):
    def __init__(
        self, target_size: tuple[int, int], scale_range: tuple[float, float] = (0.1, 2.0),
        interpolation: str | InterpolationMode | int = "bilinear", antialias: bool | None = True, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class SelectChannels(_SelectChannels):
    def __init__(
        self, channels: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class SetClampingMode(_SetClampingMode):
    def __init__(
        self, clamping_mode: str | None, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class SpaceToDepth(_SpaceToDepth):
    def __init__(
        self, block_size: int, mode: str = "DCR", *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class TenCrop(_TenCrop):
    def __init__(
        self, size: int | Sequence[int], vertical_flip: bool = False, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ToDtype(_ToDtype):
    def __init__(
        self, dtype: torch.dtype | dict[type | str, torch.dtype | None], scale: bool = False, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ToPILImage(_ToPILImage):
    def __init__(
        self, mode: str | None = None, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class TrivialAugmentWide(_TrivialAugmentWide):
    def __init__(
        self, num_magnitude_bins: int = 31, interpolation: str | InterpolationMode | int = "nearest",
        fill: float | Sequence[float] | None | dict[type | str, float | Sequence[float] | None] = None, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class UniformTemporalSubsample(_UniformTemporalSubsample):
    def __init__(
        self, num_samples: int, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...
