"""Steps that draw from a generator of their own, and so seldom act on it that no trial would show it."""

import functools
import random

import numpy as np
import torch

import pixmill
from pixmill import functional as F

_RNG = np.random.RandomState(0)


def _flipped_if(draw, image):
    return F.horizontal_flip(image) if draw < 1e-9 else image


class InAnAttribute(pixmill.Operator):
    def __init__(self):
        super().__init__()
        self.generators = {"flip": np.random.default_rng(0)}

    def _kernel(self, data):
        return _flipped_if(self.generators["flip"].random(), data)


class InTheClass(pixmill.Operator):
    generator = torch.Generator()

    def _kernel(self, data):
        return _flipped_if(torch.rand((), generator=self.generator), data)


class InAGlobal(pixmill.Operator):
    def _kernel(self, data):
        return _flipped_if(_RNG.rand(), data)


@pixmill.adjust_input
def in_an_argument(image, rng):
    return _flipped_if(rng.random(), image)


def _in_a_closure(rng):
    return pixmill.adjust_input(lambda image: _flipped_if(rng.random(), image))


RARELY_RANDOM = {
    "attribute": InAnAttribute(),
    "class": InTheClass(),
    "global": InAGlobal(),
    "argument": functools.partial(in_an_argument, rng=random.Random(0)),
    "closure": _in_a_closure(random.Random(0)),
}
