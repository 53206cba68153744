"""Running a transform to its result or its refusal, and counting what the run has seen."""

import collections

import torch

from pixmill.testing.laws import Refusal
from pixmill.testing.refusals import raising_module

COUNTS = collections.Counter()


def outcome(state, call, *args, **kwargs):
    """What our `call` gives, starting from a state of the generator. Only an error of our own is a refusal."""
    torch.set_rng_state(state)
    try:
        return call(*args, **kwargs)
    except (TypeError, ValueError) as error:
        if not (raising_module(error) or "").startswith("pixmill."):
            raise
        return Refusal(error)


def state_of(seed):
    return torch.Generator().manual_seed(seed).get_state()
