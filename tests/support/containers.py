"""One image in every container and with awkward strides, and the way back."""

import numpy as np
import PIL.Image
import torch

from .strategies import noise

PIL_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I", "I;16", "F")
# Modes whose channels mean no more than a tensor's: RGBA and LA would resample by their alpha.
_PLAIN_MODES = {
    (torch.uint8, 1): "L",
    (torch.uint8, 3): "RGB",
    (torch.uint16, 1): "I;16",
    (torch.int32, 1): "I",
    (torch.float32, 1): "F",
}


def to_array(image):
    """A new contiguous ...HWC array."""
    return np.moveaxis(image.numpy(), -3, -1).copy()


def to_pil(image, mode=None):
    mode = mode or _PLAIN_MODES[image.dtype, len(image)]
    return PIL.Image.frombytes(mode, (image.shape[-1], image.shape[-2]), to_array(image).tobytes())


def pil_image(mode, height, width, seed=0):
    """Noise in any mode. A palette image has a palette of its own."""
    if mode == "1":
        return PIL.Image.fromarray(noise(height, width, dtype=torch.bool, seed=seed).numpy())
    dtype = {"I": torch.int32, "F": torch.float32}.get(mode, torch.uint16 if mode.startswith("I;") else torch.uint8)
    image = to_pil(noise(PIL.Image.getmodebands(mode), height, width, dtype=dtype, seed=seed), mode)
    if mode in ("P", "PA"):
        image.putpalette(noise(768, seed=seed + 1).tolist())
    return image


def as_chw(image):
    """Any container's pixels as a plain ...CHW tensor."""
    if isinstance(image, torch.Tensor):
        return image.as_subclass(torch.Tensor)
    array = np.asarray(image)
    array = array != 0 if array.dtype == bool else array.astype(array.dtype.newbyteorder("="))
    return torch.from_numpy(array[None] if array.ndim == 2 else np.moveaxis(array, -1, -3))


def _spread(image):
    """Every other row and every third column of a larger tensor."""
    *leading, height, width = image.shape
    view = torch.ones(*leading, 2 * height + 1, 3 * width + 2, dtype=image.dtype)[..., 1::2, 2::3]
    return view.copy_(image)


def _reversed(*axes):
    return lambda image: np.flip(np.flip(to_array(image), axes).copy(), axes)


def _read_only(image):
    array = to_array(image)
    array.flags.writeable = False
    return array


def _unaligned(image):
    array = to_array(image)
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(array.shape)


CONTAINERS = {
    "tensor": torch.clone,
    "channels-last tensor": lambda image: image.movedim(-3, -1).contiguous().clone().movedim(-1, -3),
    "transposed tensor": lambda image: image.mT.contiguous().clone().mT,
    "spread tensor": _spread,
    "array": to_array,
    "planar array": lambda image: np.moveaxis(image.numpy().copy(), -3, -1),
    "array of reversed channels": _reversed(-1),
    "array of reversed rows and columns": _reversed(-2, -3),
    "array without its last channel": lambda image: to_array(torch.cat([image, image[..., :1, :, :]], -3))[..., :-1],
    "read-only array": _read_only,
    "unaligned array": _unaligned,
    "pil": to_pil,
}
"""Each makes a new object with the pixels of a ...CHW tensor."""


def in_containers(image, pil=True):
    """{name: object} for each of `CONTAINERS` that can hold `image`."""
    fits_pil = pil and image.ndim == 3 and (image.dtype, len(image)) in _PLAIN_MODES
    return {
        name: convert(image)
        for name, convert in CONTAINERS.items()
        if (fits_pil if name == "pil" else "tensor" in name or image.dtype is not torch.bfloat16)
    }
