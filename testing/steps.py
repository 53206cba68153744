"""Strategies for the arguments of every built-in transform."""

from dataclasses import dataclass
from typing import Any

import torch
from hypothesis import strategies as st

from .. import transforms as T
from ..core.boxes import NUMBERS_IN
from ..core.dtypes import BY_TORCH
from .image_strategies import sizes


@dataclass(frozen=True)
class Step:
    """A transform that has not been made yet, so that torchvision's class of that name can be made from it too."""

    name: str
    arguments: dict[str, Any]

    def build(self, module: Any = T) -> Any:
        return getattr(module, self.name)(**{key: _built(value, module) for key, value in self.arguments.items()})

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(f'{key}={value!r}' for key, value in self.arguments.items())})"


def _built(value: Any, module: Any) -> Any:
    if isinstance(value, list):
        return [_built(item, module) for item in value]
    if isinstance(value, (T.InterpolationMode, T.AutoAugmentPolicy)):
        return getattr(module, type(value).__name__)[value.name]
    return value.build(module) if isinstance(value, Step) else value


Arguments = st.SearchStrategy[dict[str, Any]]


def _takes(required: dict[str, Any] | None = None, /, **optional: Any) -> Arguments:
    """An optional argument shrinks to its default."""
    return st.fixed_dictionaries(required or {}, optional=optional)


def _one_of(*values: Any) -> st.SearchStrategy[Any]:
    return st.sampled_from(values)


def _numbers(low: float, high: float) -> st.SearchStrategy[float]:
    """In hundredths, which are easy to read."""
    return st.integers(round(100 * low), round(100 * high)).map(lambda hundredths: hundredths / 100)


def _range(low: float, high: float) -> st.SearchStrategy[tuple[float, ...]]:
    return st.tuples(_numbers(low, high), _numbers(low, high)).map(lambda pair: tuple(sorted(pair)))


def _filters(*names: str) -> st.SearchStrategy[Any]:
    return st.sampled_from([T.InterpolationMode(name) for name in names])


_flag, _side, _size = st.booleans(), st.integers(1, 40), sizes(70)
_often = {"p": _one_of(1.0, 0.5)}
_fill, _border = _one_of(0, 1, None), _one_of("constant", "edge", "reflect", "symmetric")
_padding = st.integers(0, 9) | st.lists(st.integers(0, 20), min_size=4, max_size=4)
_resampling = {
    "interpolation": _filters("bilinear", "nearest", "bicubic", "nearest-exact", "lanczos", "box", "hamming")
}
_warping = {"interpolation": _filters("nearest", "bilinear", "bicubic"), "fill": _fill}
_policy = {"interpolation": _filters("nearest", "bilinear"), "fill": _fill}
_degrees, _point = st.integers(0, 180) | _range(-360, 360), st.lists(_numbers(-9, 50), min_size=2, max_size=2)
_dtype = _one_of(torch.float32, torch.uint8) | _one_of(*BY_TORCH)
_clamping = _one_of("soft", "hard", None)
_blocks = _takes({"block_size": st.integers(1, 4)}, mode=_one_of("DCR", "CRD"))
_mixing = _takes({"num_classes": st.integers(4, 6)}, alpha=_numbers(0.1, 3))


def _for_channels(values: st.SearchStrategy[float]) -> st.SearchStrategy[list[float]]:
    return st.lists(values, min_size=1, max_size=1) | st.lists(values, min_size=3, max_size=3)


GENERAL: dict[str, Arguments] = {
    "RandomHorizontalFlip": _takes(_often),
    "RandomVerticalFlip": _takes(_often),
    "RandomTranspose": _takes(_often),
    "RandomRot90": _takes({"k": st.lists(st.integers(-1, 4), min_size=1, max_size=4)}),
    "CenterCrop": _takes({"size": _side | _size}),
    "RandomCrop": _takes({"size": _size, "pad_if_needed": st.just(True)}, padding=_padding, fill=_fill),
    "Pad": _takes({"padding": _padding}, fill=_fill),
    "Resize": _takes({"size": _size}, **_resampling)
    | _takes({"size": _side | st.none(), "max_size": st.integers(41, 90)}, **_resampling),
    "RandomResizedCrop": _takes({"size": _side | _size}, scale=_range(0.05, 1.5), ratio=_range(0.3, 3), **_resampling),
    "RandomShortestSize": _takes(
        {"min_size": st.lists(_side, min_size=1, max_size=3), "max_size": st.integers(1, 90)}, **_resampling
    ),
    "ScaleJitter": _takes({"target_size": _size}, scale_range=_range(0.1, 2), **_resampling),
    "Letterbox": _takes({"size": _size}, fill=_fill, **_resampling),
    "ResizeToBudget": _takes({"multiple": st.integers(1, 8), "max_pixels": st.integers(64, 3000)}, **_resampling),
    "RandomZoomOut": _takes({"side_range": _range(1, 1.6), **_often}, fill=_fill),
    "RandomRotation": _takes({"degrees": _degrees}, expand=_flag, center=_point, **_warping),
    "RandomAffine": _takes(
        {"degrees": _degrees}, translate=_range(0, 0.5), scale=_range(0.5, 2), shear=_range(-40, 40), **_warping
    ),
    "RandomPerspective": _takes(_often, distortion_scale=_numbers(0, 0.6), **_warping),
    "ColorJitter": _takes(
        brightness=_numbers(0, 1), contrast=_numbers(0, 1), saturation=_numbers(0, 1), hue=_numbers(0, 0.5)
    ),
    "RandomPhotometricDistort": _takes(_often),
    "RandomShiftHSV": _takes(_often, hue_shift=_numbers(0, 90), sat_shift=_numbers(0, 50), val_gain=_numbers(0, 1)),
    "RandomChannelPermutation": _takes(),
    "Grayscale": _takes(num_output_channels=_one_of(1, 3)),
    "RandomGrayscale": _takes(_often),
    "RGB": _takes(),
    "RandomInvert": _takes(_often),
    "RandomPosterize": _takes({"bits": st.integers(0, 8), **_often}),
    "RandomSolarize": _takes({"threshold": _numbers(0, 1), **_often}),
    "RandomAutocontrast": _takes(_often),
    "RandomEqualize": _takes(_often),
    **dict.fromkeys(("BoxBlur", "MedianBlur", "MotionBlur"), _takes({"kernel_size": _one_of(1, 3, 7, 9)})),
    "CLAHE": _takes({"clip_limit": _numbers(0, 9), "grid_size": st.integers(1, 4), "per_channel": st.booleans()}),
    "RandomAdjustSharpness": _takes({"sharpness_factor": _numbers(0, 3), **_often}),
    "RandomErasing": _takes(_often, scale=_range(0.02, 0.6), value=_one_of(0, 1, "random")),
    "GaussianNoise": _takes(mean=_numbers(0, 0.2), sigma=_numbers(0, 0.5)),
    "Identity": _takes(),
}
"""Steps that take every image and sample that `images` and `samples` draw when left alone, and give such a one."""

PARTICULAR: dict[str, Arguments] = {
    "Resize": _takes({"size": _side | _size}, interpolation=_filters("bilinear", "bicubic"), antialias=_flag),
    "RandomCrop": _takes({"size": sizes(12)}, padding=_padding, pad_if_needed=_flag, padding_mode=_border),
    "Pad": _takes({"padding": st.lists(st.integers(-3, 20), min_size=4, max_size=4)}, padding_mode=_border),
    "RandomSolarize": _takes({"threshold": st.integers(0, 255), **_often}),
    "RandomRotation": _takes({"degrees": _degrees, "padding_mode": _border}, expand=_flag, **_warping),
    "RandomResize": _takes({"min_size": st.integers(1, 20), "max_size": st.integers(21, 40)}, **_resampling),
    "ElasticTransform": _takes({"sigma": _numbers(0, 2)}, alpha=_numbers(0, 50), **_warping),
    "RandomGridDistortion": _takes(_often, num_steps=st.integers(1, 6), interpolation=_warping["interpolation"]),
    "RandomOpticalDistortion": _takes(_often, k=_numbers(0, 0.6), mode=_one_of("camera", "fisheye"), **_warping),
    "GaussianBlur": _takes({"kernel_size": st.tuples(*[_one_of(1, 3, 5, 9, 23)] * 2)}, sigma=_range(0.1, 5)),
    "JPEG": _takes({"quality": st.integers(1, 100)}),
    "AutoAugment": _takes(policy=_one_of(*T.AutoAugmentPolicy), **_policy),
    "RandAugment": _takes(num_ops=st.integers(0, 4), magnitude=st.integers(0, 30), **_policy),
    "TrivialAugmentWide": _takes(**_policy),
    "AugMix": _takes(severity=st.integers(1, 10), mixture_width=st.integers(1, 3), all_ops=_flag, **_policy),
    "FiveCrop": _takes({"size": sizes(9)}),
    "TenCrop": _takes({"size": sizes(9)}, vertical_flip=_flag),
    "ToImage": _takes(),
    "ToTensor": _takes(),
    "PILToTensor": _takes(),
    "ToPILImage": _takes(),
    "ToPureTensor": _takes(),
    "ToDtype": _takes({"dtype": _dtype}, scale=_flag),
    "ConvertImageDtype": _takes(dtype=_dtype),
    "Normalize": _takes({"mean": _for_channels(_numbers(0, 1)), "std": _for_channels(_numbers(0.1, 2))}),
    "UniformTemporalSubsample": _takes({"num_samples": st.integers(1, 4)}),
    "SelectChannels": _takes({"channels": st.lists(st.integers(-1, 2), min_size=1, max_size=4)}),
    "DepthToSpace": _blocks,
    "SpaceToDepth": _blocks,
    "Patchify": _takes({"patch_size": sizes(3)}, merge_size=_one_of(1, 2), temporal_patch_size=_one_of(1, 2)),
    "MixUp": _mixing,
    "CutMix": _mixing,
    "RandomIoUCrop": _takes(trials=st.integers(1, 40)),
    "SanitizeBoundingBoxes": _takes(min_size=st.integers(1, 5), min_area=st.integers(1, 20)),
    "SanitizeKeyPoints": _takes(),
    "ClampBoundingBoxes": _takes(clamping_mode=_clamping),
    "ClampKeyPoints": _takes(),
    "SetClampingMode": _takes({"clamping_mode": _clamping}),
    "ConvertBoundingBoxFormat": _takes({"format": _one_of(*NUMBERS_IN)}),
}
"""Steps, and arguments, that refuse some inputs or give a result that other steps refuse."""

CONTAINERS = ("Compose", "RandomApply", "RandomChoice", "RandomOrder", "MultiView", "PerSample")
GENERAL_CONTAINERS = CONTAINERS[:4]


def steps(name: str, general: bool = False) -> st.SearchStrategy[Step]:
    tables = [GENERAL] if general else [GENERAL, PARTICULAR]
    return st.builds(Step, st.just(name), st.one_of([table[name] for table in tables if name in table]))


def containers(name: str, inner: st.SearchStrategy[Step]) -> st.SearchStrategy[Step]:
    held = st.lists(inner, min_size=1, max_size=3)
    if name == "PerSample":
        return held.map(lambda some: Step(name, {"pipeline": Step("Compose", {"transforms": some})}))
    return held.map(lambda some: Step(name, {"transforms": some}))
