"""The build back end: setuptools, with kernels compiled into the wheel. An editable install compiles none."""

import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403

HERE = Path(__file__).parent


def get_requires_for_build_wheel(config_settings=None):
    return [*build_meta.get_requires_for_build_wheel(config_settings), "numba>=0.61"]


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    try:
        subprocess.run([sys.executable, HERE / "wheel_kernels.py"], check=True)
        return build_meta.build_wheel(wheel_directory, config_settings, metadata_directory)
    finally:
        shutil.rmtree(HERE.parent / "cpu_kernels" / "built", ignore_errors=True)
