"""torchvision's image transforms, fused and vectorised, for PIL images, torch tensors and NumPy arrays."""

from . import albumentations, functional, rules, transforms, v1
from .core.annotations import Boxes, KeyPoints, Mask
from .core.errors import InvalidArgument
from .core.rules import ArgumentValidateRule, DataValidateRule
from .core.spec import Spec
from .core.tensor_image import Image
from .display import preview, show
from .engine.border import adjust_input
from .engine.foreign import register_lowering, unregister_lowering
from .interop import PixelCache, accelerate, explain, from_onnx, load, open_image, save, to_onnx
from .pipeline.collate import Collate
from .pipeline.operator import Operator, get_HWC_from_layout_dynamic, get_HWC_from_layout_pipeline
from .pipeline.plans.plans import Plan, plan
from .pipeline.recording import Record
from .transforms.pointwise import pointwise

__all__ = [
    "ArgumentValidateRule",
    "Boxes",
    "Collate",
    "DataValidateRule",
    "Image",
    "InvalidArgument",
    "KeyPoints",
    "Mask",
    "Operator",
    "PixelCache",
    "Plan",
    "Record",
    "Spec",
    "accelerate",
    "adjust_input",
    "albumentations",
    "explain",
    "from_onnx",
    "functional",
    "get_HWC_from_layout_dynamic",
    "get_HWC_from_layout_pipeline",
    "load",
    "open_image",
    "plan",
    "pointwise",
    "preview",
    "register_lowering",
    "rules",
    "save",
    "show",
    "to_onnx",
    "transforms",
    "unregister_lowering",
    "v1",
]
