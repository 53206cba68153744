"""Repeatable randomness for every test. HYPOTHESIS_PROFILE=long searches further; `-m long` picks the slow tests."""

import gc
import multiprocessing
import os

import pytest
import torch
from hypothesis import HealthCheck, settings

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # its import would go online to look for a newer version

# From Python 3.14 workers are not forked unless asked, and a new process cannot import a test file's classes.
if "fork" in multiprocessing.get_all_start_methods():
    multiprocessing.set_start_method("fork", force=True)

# No deadline: the first example may compile a kernel.
settings.register_profile(
    "repeatable",
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    print_blob=True,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("long", settings.get_profile("repeatable"), max_examples=3000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "repeatable"))


def pytest_collection_modifyitems(config, items):
    if os.environ.get("HYPOTHESIS_PROFILE") != "long" and config.getoption("markexpr") != "long":
        for item in items:
            if item.get_closest_marker("long"):
                item.add_marker(pytest.mark.skip(reason="slow: `make test-long` runs it"))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The imports make millions of objects and little garbage, so the collector never looks at them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)
