"""Random images, as contiguous ...CHW tensors."""

import numpy as np
import torch
from hypothesis import strategies as st

DTYPES = (
    *(torch.uint8, torch.int8, torch.uint16, torch.int16, torch.int32, torch.int64, torch.bool),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
)
seeds = st.integers(0, 2**32 - 1)


def noise(*shape, dtype=torch.uint8, seed=0, extremes=False):
    """Values from black to white, or only those two. Torch's generator is left alone."""
    random = np.random.default_rng(seed)
    if dtype.is_floating_point or dtype is torch.bool:
        values = random.random(shape)
        return torch.from_numpy(values.round() if extremes or dtype is torch.bool else values).to(dtype)
    white, kind = torch.iinfo(dtype).max, str(dtype).removeprefix("torch.")
    values = random.integers(0, 1 if extremes else white, shape, kind, endpoint=True)
    return torch.from_numpy(values * white if extremes else values)


def sizes(max_side=70, min_side=1):
    """(height, width), often tiny or beside a vector's length."""
    edges = [side for side in (1, 2, 3, 4, 5, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129) if min_side <= side <= max_side]
    side = st.integers(min_side, max_side) | st.sampled_from([*edges, max_side])
    return st.tuples(side, side)


@st.composite
def images(draw, dtypes=(torch.uint8,), channels=(3, 1), max_side=70, min_side=1, batches=((),)):
    """Noise of one of `dtypes`, with one of `channels`, after one of the leading shapes in `batches`."""
    shape = *draw(st.sampled_from(batches)), draw(st.sampled_from(channels)), *draw(sizes(max_side, min_side))
    extremes = draw(st.sampled_from([False, False, False, True]))
    return noise(*shape, dtype=draw(st.sampled_from(dtypes)), seed=draw(seeds), extremes=extremes)
