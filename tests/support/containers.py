"""One image in every container and with awkward strides, by name."""

import functools

import PIL.Image
import torch

from pixmill.testing.containers import PLAIN_MODES, in_container, mode_holds, to_pil
from pixmill.testing.content import noise

PIL_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I", "I;16", "F")


def pil_image(mode, height, width, seed=0):
    """Noise in any mode. A palette image has a palette of its own."""
    if mode == "1":
        return PIL.Image.fromarray(noise(height, width, dtype=torch.bool, seed=seed).numpy())
    dtype, channels = mode_holds(mode)
    image = to_pil(noise(channels, height, width, dtype=dtype, seed=seed), mode)
    if mode in ("P", "PA"):
        image.putpalette(noise(768, seed=seed + 1).tolist())
    return image


_FORMS = {
    "tensor": ("torch", "contiguous"),
    "channels-last tensor": ("torch", "interleaved"),
    "transposed tensor": ("torch", "transposed"),
    "spread tensor": ("torch", "spread"),
    "array": ("numpy", "contiguous"),
    "planar array": ("numpy", "planar"),
    "array of reversed channels": ("numpy", "reversed channels"),
    "array of reversed rows and columns": ("numpy", "reversed rows and columns"),
    "array without its last channel": ("numpy", "some channels"),
    "read-only array": ("numpy", "read-only"),
    "unaligned array": ("numpy", "unaligned"),
    "pil": ("pil", "contiguous"),
}
CONTAINERS = {
    name: functools.partial(in_container, container=container, strides=strides)
    for name, (container, strides) in _FORMS.items()
}
"""Each makes a new object with the pixels of a ...CHW tensor."""


def in_containers(image, pil=True):
    """{name: object} for each of `CONTAINERS` that can hold `image`."""
    fits_pil = pil and image.ndim == 3 and (image.dtype, len(image)) in PLAIN_MODES
    return {
        name: convert(image)
        for name, convert in CONTAINERS.items()
        if (fits_pil if name == "pil" else "tensor" in name or image.dtype is not torch.bfloat16)
    }
