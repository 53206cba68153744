"""Random images, as the contiguous ...CHW tensors that torchvision is given."""

import torch

from pixmill import testing

DTYPES = (
    *(torch.uint8, torch.int8, torch.uint16, torch.int16, torch.int32, torch.int64, torch.bool),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
)


def images(dtypes=(torch.uint8,), channels=(3, 1), max_side=70, min_side=1, batches=((),)):
    options = {"dtype": dtypes, "channels": channels, "min_side": min_side, "max_side": max_side, "batch": batches}
    return testing.images(container="torch", strides="contiguous", **options)
