"""The main table: time for each image, pixmill beside its peers."""

import importlib
from collections.abc import Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any

from PIL import Image

from pixmill import transforms

from .inputs import CONTAINERS, NUMPY, PIL
from .report import print_header, print_row
from .targets import TIMM, TORCHVISION_BEST, Column, Verdict
from .timing import Contestant, seconds_per_image
from .workloads import WORKLOADS, Workload

OURS = [Column("pixmill", container) for container in CONTAINERS]
ALBUMENTATIONS, OPENCV = Column("albumentations", NUMPY), Column("OpenCV", NUMPY)


def compare(
    names: Sequence[str], photos: Sequence[Image.Image], peers: Mapping[str, ModuleType], passes: int
) -> list[Verdict]:
    columns = OURS + [
        column
        for column in (*TORCHVISION_BEST.columns, ALBUMENTATIONS, OPENCV, *TIMM.columns)
        if column.library in peers
    ]
    print_header(
        "Microseconds an image",
        "Whole Python call, images already decoded. albumentations and OpenCV resize without antialiasing: less work. "
        "The best peer is the fastest column of torchvision and albumentations.",
        ["work", *map(", ".join, columns)],
    )
    verdicts = []
    for name in names:
        workload = WORKLOADS[name]
        if workload.timm and "timm" not in peers:
            verdicts += [verdict for target in workload.targets for verdict in target.verdicts(name, {})]
            continue
        seconds = seconds_per_image(_contestants(workload, workload.inputs.by_container(photos), peers), passes)
        print_row([name, *(f"{seconds[column] * 1e6:.1f}" if column in seconds else "" for column in columns)])
        verdicts += [verdict for target in workload.targets for verdict in target.verdicts(name, seconds)]
    return verdicts


def _contestants(
    workload: Workload, images: Mapping[str, list[Any]], peers: Mapping[str, ModuleType]
) -> dict[Column, Contestant]:
    modules = dict.fromkeys(OURS, transforms)
    if workload.timm:  # Its pipelines take no uint8 tensor: they leave one unscaled, and Normalize refuses it.
        modules = {column: transforms for column in OURS if column.container in (PIL, NUMPY)}
    elif "torchvision" in peers:
        modules |= dict.fromkeys(TORCHVISION_BEST.columns, importlib.import_module("torchvision.transforms.v2"))
    contestants = {
        column: Contestant(workload.build(module), images[column.container])
        for column, module in modules.items()
        if column.container in images
    }
    if workload.albumentations and (A := peers.get("albumentations")):
        pipeline = A.Compose(workload.albumentations(A))
        contestants[ALBUMENTATIONS] = Contestant(
            lambda pixels: pipeline(image=pixels)["image"], images[NUMPY], pipeline.set_random_seed
        )
    if workload.opencv and (cv2 := peers.get("OpenCV")):
        contestants[OPENCV] = Contestant(partial(workload.opencv, cv2), images[NUMPY])
    if workload.timm:
        contestants[TIMM.columns[0]] = Contestant(workload.timm(), images[PIL])
    return contestants
