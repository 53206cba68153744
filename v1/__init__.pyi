# Written by `make generate`. Change the source instead.
from collections.abc import Callable
from collections.abc import Collection
from collections.abc import Sequence
import torch
import torch.nn.modules.module
from typing import Any
from ..core.enums import AutoAugmentPolicy
from ..core.interpolation import InterpolationMode
from . import functional
from .autoaugment import AugMix as _AugMix
from .autoaugment import AutoAugment as _AutoAugment
from .autoaugment import RandAugment as _RandAugment
from .autoaugment import TrivialAugmentWide as _TrivialAugmentWide
from .colour import ColorJitter as _ColorJitter
from .colour import GaussianBlur as _GaussianBlur
from .colour import Grayscale as _Grayscale
from .colour import RandomAdjustSharpness as _RandomAdjustSharpness
from .colour import RandomAutocontrast as _RandomAutocontrast
from .colour import RandomEqualize as _RandomEqualize
from .colour import RandomErasing as _RandomErasing
from .colour import RandomGrayscale as _RandomGrayscale
from .colour import RandomInvert as _RandomInvert
from .colour import RandomPosterize as _RandomPosterize
from .colour import RandomSolarize as _RandomSolarize
from .containers import Compose as _Compose
from .containers import Lambda as _Lambda
from .containers import RandomApply as _RandomApply
from .containers import RandomChoice as _RandomChoice
from .containers import RandomOrder as _RandomOrder
from .conversion import ConvertImageDtype as _ConvertImageDtype
from .conversion import LinearTransformation as _LinearTransformation
from .conversion import Normalize as _Normalize
from .conversion import PILToTensor
from .conversion import ToPILImage as _ToPILImage
from .conversion import ToTensor
from .geometry import CenterCrop as _CenterCrop
from .geometry import ElasticTransform as _ElasticTransform
from .geometry import FiveCrop as _FiveCrop
from .geometry import Pad as _Pad
from .geometry import RandomAffine as _RandomAffine
from .geometry import RandomCrop as _RandomCrop
from .geometry import RandomHorizontalFlip as _RandomHorizontalFlip
from .geometry import RandomPerspective as _RandomPerspective
from .geometry import RandomResizedCrop as _RandomResizedCrop
from .geometry import RandomRotation as _RandomRotation
from .geometry import RandomVerticalFlip as _RandomVerticalFlip
from .geometry import Resize as _Resize
from .geometry import TenCrop as _TenCrop

__all__ = [
    "AugMix", "AutoAugment", "AutoAugmentPolicy", "CenterCrop", "ColorJitter", "Compose", "ConvertImageDtype",
    "ElasticTransform", "FiveCrop", "GaussianBlur", "Grayscale", "InterpolationMode", "Lambda", "LinearTransformation",
    "Normalize", "PILToTensor", "Pad", "RandAugment", "RandomAdjustSharpness", "RandomAffine", "RandomApply",
    "RandomAutocontrast", "RandomChoice", "RandomCrop", "RandomEqualize", "RandomErasing", "RandomGrayscale",
    "RandomHorizontalFlip", "RandomInvert", "RandomOrder", "RandomPerspective", "RandomPosterize", "RandomResizedCrop",
    "RandomRotation", "RandomSolarize", "RandomVerticalFlip", "Resize", "TenCrop", "ToPILImage", "ToTensor",
    "TrivialAugmentWide", "functional",
]

class AugMix(_AugMix):
    def __init__(
        self, severity: int = 3, mixture_width: int = 3, chain_depth: int = -1, alpha: float = 1.0,
        all_ops: bool = True, interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
        fill: float | Sequence[float] | None = None, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class AutoAugment(_AutoAugment):
    def __init__(
        self, policy: AutoAugmentPolicy = AutoAugmentPolicy.IMAGENET,
        interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
        fill: float | Sequence[float] | None = None, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class CenterCrop(_CenterCrop):
    def __init__(
        self, size: int | Sequence[int], *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ColorJitter(_ColorJitter):
    def __init__(
        self, brightness: float | Sequence[float] = 0, contrast: float | Sequence[float] = 0,
        saturation: float | Sequence[float] = 0, hue: float | Sequence[float] = 0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Compose(_Compose):
    def __init__(
        self, transforms: Collection[Callable[..., Any]] | torch.nn.modules.module.Module, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ConvertImageDtype(_ConvertImageDtype):
    def __init__(
        self, dtype: torch.dtype, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class ElasticTransform(_ElasticTransform):
    def __init__(
        self, alpha: float | Sequence[float] = 50.0, sigma: float | Sequence[float] = 5.0,
        interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
        fill: float | Sequence[float] | None = 0, *, layout: str | None = None,
        device: str | torch.device | None = None,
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

class Grayscale(_Grayscale):
    def __init__(
        self, num_output_channels: int = 1, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class Lambda(_Lambda):
    def __init__(
        self, lambd: Callable[[Any], Any], *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class LinearTransformation(_LinearTransformation):
    def __init__(
        self, transformation_matrix: torch.Tensor, mean_vector: torch.Tensor, *, layout: str | None = None,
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

class RandAugment(_RandAugment):
    def __init__(
        self, num_ops: int = 2, magnitude: int = 9, num_magnitude_bins: int = 31,
        interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
        fill: float | Sequence[float] | None = None, *, layout: str | None = None,
        device: str | torch.device | None = None,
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
        interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
        fill: float | Sequence[float] | None = 0, center: Sequence[float] | None = None, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomApply(_RandomApply):
    def __init__(
        self, transforms: Collection[Callable[..., Any]] | torch.nn.modules.module.Module, p: float = 0.5, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomAutocontrast(_RandomAutocontrast):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomChoice(_RandomChoice):
    def __init__(
        self, transforms: Sequence[Callable[..., Any]], p: Sequence[float] | None = None, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomCrop(_RandomCrop):
    def __init__(
        self, size: int | Sequence[int], padding: int | Sequence[int] | None = None, pad_if_needed: bool = False,
        fill: float | Sequence[float] | None = 0, padding_mode: str = "constant", *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomEqualize(_RandomEqualize):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomErasing(_RandomErasing):
    def __init__(
        self, p: float = 0.5, scale: Sequence[float] = (0.02, 0.33), ratio: Sequence[float] = (0.3, 3.3),
        value: float | Sequence[float] | str = 0, inplace: bool = False, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomGrayscale(_RandomGrayscale):
    def __init__(self, p: float = 0.1, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomHorizontalFlip(_RandomHorizontalFlip):
    def __init__(
        self, p: float = 0.5, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomInvert(_RandomInvert):
    def __init__(self, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None) -> None: ...

class RandomOrder(_RandomOrder):
    def __init__(
        self, transforms: Collection[Callable[..., Any]] | torch.nn.modules.module.Module, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomPerspective(_RandomPerspective):
    def __init__(
        self, distortion_scale: float = 0.5, p: float = 0.5,
        interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
        fill: float | Sequence[float] | None = 0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomPosterize(_RandomPosterize):
    def __init__(
        self, bits: int, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomResizedCrop(_RandomResizedCrop):
    def __init__(
        self, size: int | Sequence[int], scale: tuple[float, float] = (0.08, 1.0),
        ratio: tuple[float, float] = (0.75, 1.3333333333333333),
        interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR, antialias: bool | None = True, *,
        layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomRotation(_RandomRotation):
    def __init__(
        self, degrees: float | Sequence[float],
        interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST, expand: bool = False,
        center: Sequence[float] | None = None, fill: float | Sequence[float] | None = 0, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class RandomSolarize(_RandomSolarize):
    def __init__(
        self, threshold: float, p: float = 0.5, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class RandomVerticalFlip(_RandomVerticalFlip):
    def __init__(
        self, p: float = 0.5, *, keypoint_pairs: Sequence[Sequence[int]] | None = None, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class Resize(_Resize):
    def __init__(
        self, size: int | Sequence[int], interpolation: str | InterpolationMode | int = InterpolationMode.BILINEAR,
        max_size: int | None = None, antialias: bool | None = True, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class TenCrop(_TenCrop):
    def __init__(
        self, size: int | Sequence[int], vertical_flip: bool = False, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...

class ToPILImage(_ToPILImage):
    def __init__(
        self, mode: str | None = None, *, layout: str | None = None, device: str | torch.device | None = None,
    ) -> None: ...

class TrivialAugmentWide(_TrivialAugmentWide):
    def __init__(
        self, num_magnitude_bins: int = 31, interpolation: str | InterpolationMode | int = InterpolationMode.NEAREST,
        fill: float | Sequence[float] | None = None, *, layout: str | None = None,
        device: str | torch.device | None = None,
    ) -> None: ...
