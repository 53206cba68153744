"""Repeatable randomness for every test. HYPOTHESIS_PROFILE=long searches further, with new examples on each run."""

import os

import pytest
import torch
from hypothesis import HealthCheck, settings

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


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)
