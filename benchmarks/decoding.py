"""From one JPEG file to one tensor: each decoder, a region against the whole, and what `draft=True` costs and saves."""

import importlib
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np
import torch
from PIL import Image

import pixmill
from pixmill import transforms as T
from pixmill.cli.photos import open_rgb
from pixmill.engine.files import encoded
from pixmill.engine.files.jpeg_regions import working_decoders

from .inputs import camera_files
from .report import print_header, print_row
from .timing import Contestant, seconds_per_image
from .workloads import WORKLOADS

Way = Callable[[Path], Any]
_BASELINE = "torchvision, Pillow"


def _with_decoder(decoder: Any, way: Way) -> Way:
    def call(path: Path) -> Any:
        encoded.region_decoder = lambda: decoder
        return way(path)

    return call


def _ways(workload: str, peers: Mapping[str, ModuleType], drafts: bool) -> Iterator[tuple[str, Way]]:
    ours = WORKLOADS[workload].build(T)
    if "torchvision" in peers:
        theirs = WORKLOADS[workload].build(importlib.import_module("torchvision.transforms.v2"))
        yield _BASELINE, lambda path: theirs(open_rgb(path))
        yield "torchvision, decode_image", lambda path: theirs(peers["torchvision"].io.decode_image(path, "RGB"))
    yield "pixmill, PIL.Image.open", lambda path: ours(open_rgb(path))
    whole = T.MultiView([ours])  # a source of views is decoded whole
    for decoder in (*working_decoders(), None):
        name = f"open_image, {decoder.name if decoder else 'Pillow'}"
        yield f"{name}, whole", _with_decoder(decoder, lambda path: whole(pixmill.open_image(path)))
        if decoder:
            yield f"{name}, region", _with_decoder(decoder, lambda path: ours(pixmill.open_image(path)))
        if drafts:
            yield f"{name}, draft", _with_decoder(decoder, lambda path: ours(pixmill.open_image(path, draft=True)))


def _print_times(work: str, ways: Iterator[tuple[str, Way]], paths: Sequence[Path], passes: int) -> None:
    with mock.patch.object(encoded, "region_decoder"):  # only to put it back afterwards
        seconds = seconds_per_image({name: Contestant(way, paths) for name, way in ways}, passes)
    for name, taken in seconds.items():
        ratio = f"{seconds[_BASELINE] / taken:.2f}x" if _BASELINE in seconds else ""
        print_row([work, name, f"{taken * 1e6:,.0f}", ratio])


def measure_decoding(paths: Sequence[Path], peers: Mapping[str, ModuleType], passes: int) -> None:
    columns = ["work", "way", "time", "against torchvision with Pillow"]
    print_header("From a file to a tensor", "Microseconds an image, reading the file included.", columns)
    for workload in ("train", "eval"):
        _print_times(workload, _ways(workload, peers, drafts=False), paths, passes)


def _tiled_files(paths: Sequence[Path], folder: str) -> list[Path]:
    """Twelve megapixels that are sharp everywhere, which is the worst case for a draft."""
    files = [Path(folder, f"tiled {number}.jpg") for number in range(min(len(paths), 8))]
    for path, file in zip(paths, files, strict=False):
        tile = np.asarray(open_rgb(path))[:3000, :4000]
        padding = (0, 3000 - tile.shape[0]), (0, 4000 - tile.shape[1]), (0, 0)
        Image.fromarray(np.pad(tile, padding, "symmetric")).save(file, quality=90)
    return files


def _draft_errors(workload: str, files: Sequence[Path]) -> np.ndarray:
    in_levels, errors = T.Compose(WORKLOADS[workload].build(T).transforms[:-2]), []
    for seed, file in enumerate(list(files) * (4 if workload == "train" else 1)):
        exact, draft = (
            in_levels(pixmill.open_image(file, draft=draft), generator=torch.Generator().manual_seed(seed))
            for draft in (False, True)
        )
        errors.append(np.abs(exact.numpy().astype(int) - draft.numpy()))
    return np.stack(errors)


def measure_drafts(paths: Sequence[Path], peers: Mapping[str, ModuleType], passes: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        kinds = {"enlarged": camera_files(paths, folder), "tiled": _tiled_files(paths, folder)}
        columns = ["work", "way", "time", "against torchvision with Pillow"]
        print_header("From a 12-megapixel file to a tensor", "Microseconds an image.", columns)
        _print_times("train", _ways("train", peers, drafts=True), kinds["enlarged"], passes)
        columns = ["work", "photos", "mean", "99th percentile", "largest", "PSNR, dB"]
        print_header("The error of draft=True", "Levels from the result without it, on 12-megapixel files.", columns)
        for workload in ("train", "eval"):
            for kind, files in kinds.items():
                errors = _draft_errors(workload, files)
                decibels = 10 * np.log10(255**2 / max(np.mean(errors**2), 1e-9))
                figures = f"{errors.mean():.2f}", f"{np.percentile(errors, 99):.0f}", str(errors.max())
                print_row([workload, kind, *figures, f"{decibels:.1f}"])
