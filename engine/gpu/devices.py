"""Which GPU a name stands for, and whether this process can use it. A GPU is known by its index."""

import torch

from ...core.errors import DeviceUnavailable
from ...core.simulation import SIMULATED


def device_name(index: int | None) -> str:
    return "cpu" if index is None else f"cuda:{index}"


def torch_device(index: int) -> torch.device:
    return torch.device("cpu") if SIMULATED else torch.device("cuda", index)


def check_not_forked() -> None:
    if torch.cuda._is_in_bad_fork():
        raise DeviceUnavailable(
            "CUDA cannot be used in a process that was forked after its parent had used it. Transform on the CPU in "
            "DataLoader workers and on the GPU in the main process, or pass multiprocessing_context='spawn'"
        )


def gpu_index(name: str, holding: int | None) -> int:
    """The GPU that `name` means for data that is now on GPU `holding`, or on the host."""
    check_not_forked()
    number = name.partition(":")[2]
    if holding is not None and not number:
        return holding
    if not SIMULATED and not torch.cuda.is_available():
        cause = "this build of torch has no CUDA" if torch.version.cuda is None else "torch finds no GPU or no driver"
        raise DeviceUnavailable(
            f"device={name!r} needs an NVIDIA GPU, and {cause}. Pass device='cpu' or None, "
            "or run where torch.cuda.is_available() is true, with the extra pixmill[cuda] installed"
        )
    if not number:
        return 0 if SIMULATED else torch.cuda.current_device()
    count = 1 if SIMULATED else torch.cuda.device_count()
    if int(number) >= count:
        raise DeviceUnavailable(f"device must be from 'cuda:0' to 'cuda:{count - 1}' on this machine, got {name!r}")
    return int(number)
