"""The names, arguments and defaults of albumentations 2.0.8.

`from pixmill import albumentations as A` takes the place of `import albumentations as A`. The classes fuse, and mix
with those in `pixmill.transforms`.
"""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path

if __name__ == "albumentations":
    # Python was started in a checkout of pixmill, and has taken this folder for the package of the same name.
    _elsewhere = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parents[1]]
    _spec = importlib.machinery.PathFinder.find_spec(__name__, _elsewhere)
    if _spec is None or _spec.loader is None:
        raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)
    sys.modules[__name__] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[__name__])
else:
    from .base import BasicTransform, DualTransform, ImageOnlyTransform
    from .channels import ChannelShuffle
    from .compose import Compose
    from .containers import BaseCompose, OneOf, OneOrOther, RandomOrder, Sequential, SomeOf
    from .flips import HorizontalFlip, VerticalFlip
    from .params import BboxParams, KeypointParams
    from .pytorch import ToTensorV2

    __all__ = [
        "BaseCompose",
        "BasicTransform",
        "BboxParams",
        "ChannelShuffle",
        "Compose",
        "DualTransform",
        "HorizontalFlip",
        "ImageOnlyTransform",
        "KeypointParams",
        "OneOf",
        "OneOrOther",
        "RandomOrder",
        "Sequential",
        "SomeOf",
        "ToTensorV2",
        "VerticalFlip",
    ]

    for _name in __all__:
        globals()[_name].__module__ = __name__  # what a pickle names, so that the files may move
