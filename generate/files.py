"""Every generated file, with the text that it should have."""

from pathlib import Path

import pixmill

from .reference import PACKAGES, page_name, reference_page
from .stubs import stub

ROOT = Path(__file__).parents[1]


def generated_files() -> dict[str, str]:
    pages = {f"docs/reference/{page_name(package)}": reference_page(package) for package in PACKAGES}
    return pages | {f"{name}/__init__.pyi": stub(getattr(pixmill, name)) for name in ("functional", "transforms")}
