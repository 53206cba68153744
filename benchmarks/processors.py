"""Hugging Face's processors beside their accelerated copies: `python -m benchmarks.processors PHOTOS [FAMILY ...]`."""

import argparse
import functools
import io
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from PIL import Image

import pixmill
from pixmill.cli.photos import find_photos, open_rgb

from .report import print_header, print_machine, print_row, print_verdicts
from .targets import Verdict


class Family(NamedTuple):
    name: str
    """Of transformers' class."""
    target: int
    options: dict[str, Any] = {}  # noqa: RUF012
    inputs: Callable[[Image.Image], dict[str, Any]] = lambda photo: {}
    """Further arguments of a call on that photo. One called `images` or `videos` takes the photo's place."""


def _label_map(photo: Image.Image) -> dict[str, Any]:
    return {"segmentation_maps": photo.convert("L").point(lambda level: level // 16)}


def _boxes(photo: Image.Image) -> dict[str, Any]:
    objects = [{"bbox": [9.0 * i, 7.0 * i, 60.0, 80.0], "category_id": i, "area": 4800.0} for i in range(7)]
    return {"annotations": {"image_id": 1, "annotations": objects}}


def _frames(photo: Image.Image) -> dict[str, Any]:
    return {"videos": [photo.copy() for _ in range(4)]}


_QWEN3_VIDEO = {"cap_pixels_per_frame": False, "do_sample_frames": False}
_SMOLVLM_TILE = {"longest_edge": 512}
FAMILIES = {
    "ViT": Family("ViTImageProcessor", 8),
    "DeiT": Family("DeiTImageProcessor", 8),
    "BEiT": Family("BeitImageProcessor", 8),
    "ConvNeXt": Family("ConvNextImageProcessor", 8, {"size": {"shortest_edge": 224}}),
    "DINOv2": Family("BitImageProcessor", 8, {"size": {"shortest_edge": 256}}),
    "DINOv3": Family("DINOv3ViTImageProcessor", 8),
    "CLIP": Family("CLIPImageProcessor", 8),
    "SigLIP": Family("SiglipImageProcessor", 8),
    "BLIP": Family("BlipImageProcessor", 4),
    "Gemma3": Family("Gemma3ImageProcessor", 4, {"size": {"height": 896, "width": 896}}),
    "DPT": Family("DPTImageProcessor", 4),
    "SegFormer": Family("SegformerImageProcessor", 4),
    "SegFormer+maps": Family("SegformerImageProcessor", 4, {"do_reduce_labels": True}, _label_map),
    "DETR": Family("DetrImageProcessor", 4),
    "DETR+boxes": Family("DetrImageProcessor", 4, inputs=_boxes),
    "RT-DETR": Family("RTDetrImageProcessor", 4),
    "SAM": Family("SamImageProcessor", 4),
    "SAM2": Family("Sam2ImageProcessor", 4),
    "Qwen2-VL": Family("Qwen2VLImageProcessor", 4),
    "Qwen2-VL-video": Family("Qwen2VLVideoProcessor", 4, {"cap_pixels_per_frame": False}, _frames),
    "Qwen3-VL-video": Family("Qwen3VLVideoProcessor", 4, _QWEN3_VIDEO, _frames),
    "SigLIP2": Family("Siglip2ImageProcessor", 4),
    "Pixtral": Family("PixtralImageProcessor", 4),
    "LLaVA-NeXT": Family("LlavaNextImageProcessor", 4, {"size": {"shortest_edge": 336}, "crop_size": 336}),
    "Idefics3": Family("Idefics3ImageProcessor", 4),
    "SmolVLM": Family("SmolVLMImageProcessor", 4, {"size": {"longest_edge": 2048}, "max_image_size": _SMOLVLM_TILE}),
    "GOT-OCR2": Family("GotOcr2ImageProcessor", 4),
    "InternVL": Family("GotOcr2ImageProcessor", 4, {"size": {"height": 448, "width": 448}, "crop_to_patches": True}),
}


def _call(processor: Any, image: Any, inputs: dict[str, Any], opener: Any = None) -> Any:
    if inputs.keys() & {"images", "videos"}:
        return processor(**inputs, return_tensors="pt")
    return processor(opener(image) if opener else image, **inputs, return_tensors="pt")


def _pillows(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data)).convert("RGB")


def _milliseconds(calls: dict[str, list[Callable[[], Any]]], passes: int) -> dict[str, float]:
    """The median over interleaved passes, after one that warms up. It counts this thread's time alone."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(1 + passes):
        for name, each in calls.items():
            start = time.thread_time()
            for call in each:
                call()
            times[name].append((time.thread_time() - start) / len(each) * 1e3)
    return {name: statistics.median(spent[1:]) for name, spent in times.items()}


def _measure(label: str, photos: Sequence[Image.Image], files: Sequence[bytes], passes: int) -> Verdict:
    name, target, options, inputs_for = FAMILIES[label]
    original, inputs = getattr(transformers, name)(**options), list(map(inputs_for, photos))
    fast = pixmill.accelerate(original)
    ways = {"theirs": (original, photos, None), "ours": (fast, photos, None)}
    if with_pillow := getattr(transformers, f"{name}Pil", None):
        ways["PIL"] = with_pillow(**options), photos, None
    if not inputs[0].keys() & {"images", "videos"}:
        ways |= {"their files": (original, files, _pillows), "our files": (fast, files, pixmill.open_image)}
    calls = {
        way: [functools.partial(_call, processor, *pair, opener) for pair in zip(images, inputs, strict=True)]
        for way, (processor, images, opener) in ways.items()
    }
    spent = _milliseconds(calls, passes)

    def beside(theirs: str, ours: str) -> str:
        return f"{spent[theirs]:.2f} ({spent[theirs] / spent[ours]:.1f}x)" if theirs in spent else ""

    from_files = [f"{spent['our files']:.2f}" if "our files" in spent else "", beside("their files", "our files")]
    print_row([label, f"{spent['ours']:.3f}", beside("theirs", "ours"), beside("PIL", "ours"), *from_files])
    ratio = spent["theirs"] / spent["ours"]
    return Verdict(label, f"{target}x the default back end", f"{ratio:.1f}x", ratio >= target)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.processors", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of JPEG photos")
    parser.add_argument("families", nargs="*", help=f"of {', '.join(FAMILIES)} (default: all)")
    parser.add_argument("--photos", type=int, default=16, help="the most photos to use (default: %(default)s)")
    parser.add_argument("--passes", type=int, default=3, help="timed passes; the median counts (default: %(default)s)")
    arguments = parser.parse_args()
    if unknown := set(arguments.families) - set(FAMILIES):
        parser.error(f"no family is called {', '.join(sorted(unknown))}; choose from {', '.join(FAMILIES)}")
    if min(arguments.passes, arguments.photos) < 1:
        parser.error("--passes and --photos must be at least 1")
    paths = find_photos(arguments.folder, arguments.photos)
    photos, files = list(map(open_rgb, paths)), [Path(path).read_bytes() for path in paths]

    torch.set_num_threads(1)
    print_machine({"transformers": transformers})
    columns = ["processor", "pixmill", "default back end", "PIL back end", "pixmill, JPEG", "default, JPEG"]
    print_header("Processors", f"Milliseconds an image, for {len(photos)} photos, one a call.", columns)
    print_verdicts([_measure(label, photos, files, arguments.passes) for label in arguments.families or FAMILIES])


if __name__ == "__main__":
    main()
