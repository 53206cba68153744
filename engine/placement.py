"""What `device=` means for an image that is somewhere already."""

from collections.abc import Sequence
from typing import Any

from ..core.in_torch import IN_TORCH, InTorch
from ..core.pixels import device_of
from .cpu.threads import run_each
from .evaluation import downloaded, uploaded
from .files.encoded import Encoded
from .gpu.devices import gpu_index, torch_device
from .program.stand_ins import lazily_in_python, memory_from
from .tagged import TaggedArray
from .torch_ops.running import computed, source_of


def stays(image: TaggedArray, device: str | None) -> bool:
    """Whether `placed` has nothing to do."""
    holding = device_of(image.pixels)
    return device is None or holding == (None if device == "cpu" else gpu_index(device, holding))


@lazily_in_python
def _placed_in_torch(image: TaggedArray, name: str) -> TaggedArray:
    holder = source_of(image.pixels).tensor.device
    if name == "cpu":
        if holder.type != "cpu":
            raise _not_on_the_cpu(holder)
        return image
    wanted = torch_device(gpu_index(name, holder.index if holder.type == "cuda" else None))
    return image if wanted == holder else TaggedArray(InTorch(computed(image.pixels).to(wanted)), image.container)


def _not_on_the_cpu(device: Any) -> ValueError:
    return ValueError(f"device='cpu' cannot run on a tensor that is on '{device}'; pass tensor.cpu(), or device=None")


def placed(image: Any, device: Any) -> Any:
    """A tagged image whose next steps run on `device`. None leaves it where it is, and coordinates always stay."""
    if device is None or not isinstance(image, TaggedArray):
        return image
    name, holding, container = str(device), device_of(image.pixels), image.container
    if holding == IN_TORCH:
        return _placed_in_torch(image, name)
    if name != "cpu":
        wanted = gpu_index(name, holding)
        return image if wanted == holding else TaggedArray(uploaded([(image.pixels, container)], wanted)[0], container)
    if holding is None:
        return image
    if container.tensors is not None:
        raise _not_on_the_cpu(f"cuda:{holding}")
    return TaggedArray(memory_from(image.pixels, downloaded, image.pixels, container), container)


def placed_together(images: Sequence[TaggedArray], device: str) -> list[TaggedArray]:
    """As `placed` for each, with one upload for all that are on the host."""
    on_host = [image for image in images if device != "cpu" and device_of(image.pixels) is None]
    moved = []
    if on_host:
        index = gpu_index(device, None)
        run_each([image.pixels.whole for image in on_host if type(image.pixels) is Encoded])
        moved = uploaded([(image.pixels, image.container) for image in on_host], index)
    memory_of = dict(zip(map(id, on_host), moved, strict=True))
    return [
        TaggedArray(memory_of[id(image)], image.container) if id(image) in memory_of else placed(image, device)
        for image in images
    ]
