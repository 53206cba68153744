"""`pixmill demo`: the ImageNet training pipeline, shown and timed."""

import sys
from pathlib import Path
from types import ModuleType

import torch
from PIL import Image

from .. import transforms
from ..cpu_kernels.target import INSTRUCTION_SET
from ..display import show
from .photos import find_photos, open_rgb, sample_photos
from .throughput import Pipeline, loader_rate, transform_rate

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
CROP_SIDE = 224
SHEET_ROWS, CROPS_PER_ROW = 6, 5
DECODED_PHOTOS = 16  # Held in memory at once; a camera's photo takes about 50 MB.


def run_demo(folder: Path | None, output: Path, count: int, workers: int) -> None:
    _check_output(output)
    paths = sample_photos() if folder is None else find_photos(folder, count)
    images = [open_rgb(path) for path in paths[:DECODED_PHOTOS]]
    pipelines = {name: _train_pipeline(module) for name, module in _libraries().items()}
    print(f"{len(paths)} photos from {folder or 'scikit-image'}; {INSTRUCTION_SET} kernels, compiled on first use")

    torch.manual_seed(0)
    rows = [
        [_fitted(image), *(pipelines["pixmill"](image) for _ in range(CROPS_PER_ROW))] for image in images[:SHEET_ROWS]
    ]
    show(rows, mean=MEAN, std=STD, columns=1 + CROPS_PER_ROW, size=CROP_SIDE, display=False).save(output)
    print(f"Saved {output}: each row is a photo and {CROPS_PER_ROW} of its training crops")

    alone = {name: transform_rate(pipeline, images) for name, pipeline in pipelines.items()}
    loaded = {
        name: loader_rate(pipeline, paths, count, workers, name, lazily=name == "pixmill")
        for name, pipeline in pipelines.items()
    }
    _print_rates({"transforms alone, 1 thread": alone, f"DataLoader with decoding, {workers} workers": loaded})


def _check_output(output: Path) -> None:
    if Image.registered_extensions().get(output.suffix.lower()) not in Image.SAVE:
        raise OSError(f"cannot save {output}: give it an image suffix, such as .png or .jpg")
    if not output.parent.is_dir():
        raise NotADirectoryError(f"cannot save {output}: there is no folder {output.parent}")


def _libraries() -> dict[str, ModuleType]:
    try:
        from torchvision.transforms import v2
    except (ImportError, RuntimeError) as error:  # RuntimeError: it was built for another torch.
        print(f"No comparison ({error}); for one, run `pip install torchvision`", file=sys.stderr)
        return {"pixmill": transforms}
    return {"pixmill": transforms, "torchvision": v2}


def _train_pipeline(T: ModuleType) -> Pipeline:
    return T.Compose(
        [
            T.RandomResizedCrop(CROP_SIDE),
            T.RandomHorizontalFlip(),
            T.ToImage(),
            T.ToDtype(torch.float32, scale=True),
            T.Normalize(MEAN, STD),
        ]
    )


def _fitted(photo: Image.Image) -> Image.Image:
    """To the size of its crops: `show` enlarges only by a whole factor."""
    width, height = (max(1, length * CROP_SIDE // max(photo.size)) for length in photo.size)
    return photo.resize((width, height))


def _print_rates(rows: dict[str, dict[str, float]]) -> None:
    libraries = next(iter(rows.values()))
    print(f"\n{'images a second':<38}" + "".join(f"{name:>13}" for name in libraries))
    for label, rates in rows.items():
        ratio = f"{rates['pixmill'] / rates['torchvision']:8.1f}x" if "torchvision" in rates else ""
        print(f"{label:<38}" + "".join(f"{rate:13,.0f}" for rate in rates.values()) + ratio)
