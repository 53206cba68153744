"""Every generated file, with the text that it should have."""

from pathlib import Path

import pixmill

from .reference import PACKAGES, page_name, reference_page
from .stubs import stub

ROOT = Path(__file__).parents[1]


def generated_files() -> dict[str, str]:
    pages = {f"docs/reference/{page_name(package)}": reference_page(package) for package in PACKAGES}
    return pages | {
        "functional/__init__.pyi": stub(pixmill.functional),
        "transforms/__init__.pyi": stub(pixmill.transforms),
        "albumentations/__init__.pyi": stub(pixmill.albumentations, "from . import pytorch as pytorch"),
        "v1/__init__.pyi": stub(pixmill.v1),
        "v1/functional.pyi": stub(pixmill.v1.functional, "pil_modes_mapping: dict[InterpolationMode, int]"),
    }
