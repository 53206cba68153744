"""Whether models predict the same behind an accelerated processor: `python -m benchmarks.predictions PHOTOS`.

It downloads the models from the Hugging Face Hub.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

import pixmill
from pixmill.cli.photos import find_photos, open_rgb

from .report import print_header, print_machine, print_row, print_verdicts
from .targets import Verdict

MODELS = {
    "google/vit-base-patch16-224": "AutoModelForImageClassification",
    "microsoft/resnet-50": "AutoModelForImageClassification",
    "facebook/dinov2-small": "AutoModel",
    "facebook/detr-resnet-50": "AutoModelForObjectDetection",
}


def _same(processor: Any, ours: Any, theirs: Any) -> bool:
    """The same objects with boxes within a thousandth of the image, the same class, or a cosine above 0.9999."""
    if "pred_boxes" in theirs:
        (first,), (second,) = map(processor.post_process_object_detection, (ours, theirs))
        return torch.equal(first["labels"], second["labels"]) and first["boxes"].allclose(second["boxes"], 0, 1e-3)
    if "logits" in theirs:
        return bool(ours.logits.argmax() == theirs.logits.argmax())
    return bool(torch.cosine_similarity(ours.pooler_output, theirs.pooler_output) > 0.9999)


def _measure(name: str, paths: Sequence[Path]) -> Verdict:
    original = transformers.AutoImageProcessor.from_pretrained(name)
    model, fast = getattr(transformers, MODELS[name]).from_pretrained(name).eval(), pixmill.accelerate(original)
    same, pixels, outputs = 0, 0.0, 0.0
    for path in paths:
        given = fast(pixmill.open_image(path), return_tensors="pt"), original(open_rgb(path), return_tensors="pt")
        with torch.inference_mode():
            ours, theirs = (model(**each) for each in given)
        same += _same(fast, ours, theirs)
        pixels = max(pixels, (given[0].pixel_values - given[1].pixel_values).abs().max().item())
        outputs = max(outputs, (ours[0] - theirs[0]).abs().max().item())
    converted = not pixmill.explain(fast, return_tensors="pt").left
    print_row([name, "pixmill" if converted else "the original", f"{same}", f"{pixels:.1e}", f"{outputs:.1e}"])
    return Verdict(name, "the same predictions", f"{same} of {len(paths)}", converted and same == len(paths))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.predictions", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of photos")
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=MODELS, help="(default: all)")
    parser.add_argument("--photos", type=int, default=256, help="the most photos to use (default: %(default)s)")
    arguments = parser.parse_args()
    if arguments.photos < 1:
        parser.error("--photos must be at least 1")
    paths = find_photos(arguments.folder, arguments.photos)

    print_machine({"transformers": transformers})
    note = f"For {len(paths)} photos. The last two columns are the largest differences."
    print_header("Predictions", note, ["model", "run by", "same", "pixel values", "outputs"])
    print_verdicts([_measure(name, paths) for name in arguments.models])


if __name__ == "__main__":
    main()
