"""Helpers that any test can import: `from support import images, assert_same_as_torchvision`.

Images are made as contiguous ...CHW tensors, which is what torchvision is given, and converted from there.
"""

from pixmill.testing.containers import as_chw, to_array, to_pil
from pixmill.testing.content import noise
from pixmill.testing.image_strategies import seeds, sizes

from .containers import CONTAINERS, PIL_MODES, in_containers, pil_image
from .guards import SIDES, guarded, guarded_scratch
from .processes import run_python
from .reference import assert_same, assert_same_as_torchvision, seeded, step_by_step
from .strategies import DTYPES, images

__all__ = [
    "CONTAINERS",
    "DTYPES",
    "PIL_MODES",
    "SIDES",
    "as_chw",
    "assert_same",
    "assert_same_as_torchvision",
    "guarded",
    "guarded_scratch",
    "images",
    "in_containers",
    "noise",
    "pil_image",
    "run_python",
    "seeded",
    "seeds",
    "sizes",
    "step_by_step",
    "to_array",
    "to_pil",
]
