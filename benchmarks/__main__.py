"""Times pixmill beside torchvision, albumentations and OpenCV, and checks its targets. Prints Markdown."""

import argparse
from fnmatch import fnmatch
from pathlib import Path

import torch

from pixmill.cli.photos import find_photos, open_rgb

from .agreement import measure_agreement
from .batches import measure_batches
from .comparison import compare
from .decoding import measure_decoding, measure_drafts
from .detection import measure_detection
from .dialect import measure_dialect
from .distance import measure_distance
from .export import measure_export
from .functions import measure_functions
from .leaks import measure_leaks
from .loaders import LOADER_ROWS, measure_loaders
from .memory import measure_memory
from .models import measure_compiled_models, measure_models
from .peers import load_peers
from .programs import measure_programs
from .report import print_machine, print_verdicts
from .scaling import measure_scaling
from .startup import measure_startup
from .workloads import WORKLOADS

ROWS = [
    *WORKLOADS,
    *LOADER_ROWS,
    "decoding",
    "draft",
    "agreement",
    "batches",
    "programs",
    "functions",
    "detection",
    "dialect",
    "scaling",
    "startup",
    "memory",
    "leaks",
    "distance",
    "export",
    "models",
    "compiled-models",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of photos")
    parser.add_argument("--rows", nargs="+", default=["*"], help=f"names or patterns ('resize*'): {', '.join(ROWS)}")
    parser.add_argument("--passes", type=int, default=5, help="timed passes; the best counts (default: %(default)s)")
    parser.add_argument("--photos", type=int, default=256, help="the most photos to use (default: %(default)s)")
    arguments = parser.parse_args()
    if min(arguments.passes, arguments.photos) < 1:
        parser.error("--passes and --photos must be at least 1")
    for pattern in arguments.rows:
        if not any(fnmatch(row, pattern) for row in ROWS):
            parser.error(f"no row matches {pattern!r}; choose from {', '.join(ROWS)}")
    rows = [row for row in ROWS if any(fnmatch(row, pattern) for pattern in arguments.rows)]
    try:
        paths = find_photos(arguments.folder, arguments.photos)
        photos = list(map(open_rgb, paths))
    except OSError as error:
        parser.error(str(error))

    peers = load_peers()
    torch.set_num_threads(1)
    print_machine(peers)
    print(f"{len(photos)} photos; best of {arguments.passes} interleaved passes.")
    verdicts = []
    if workloads := [row for row in rows if row in WORKLOADS]:
        verdicts += compare(workloads, photos, peers, arguments.passes)
    if loaders := [row for row in rows if row in LOADER_ROWS]:
        verdicts += measure_loaders(loaders, paths, peers, arguments.passes)
    if "decoding" in rows:
        verdicts += measure_decoding(paths, peers, arguments.passes)
    if "draft" in rows:
        measure_drafts(paths, peers, arguments.passes)
    if "agreement" in rows:
        verdicts += measure_agreement(paths, peers)
    if "batches" in rows:
        verdicts += measure_batches(photos, peers, arguments.passes)
    if "programs" in rows:
        verdicts += measure_programs(photos, peers, arguments.passes)
    if "functions" in rows:
        verdicts += measure_functions(photos, peers, arguments.passes)
    if "detection" in rows:
        verdicts += measure_detection(paths, peers, arguments.passes)
    if "dialect" in rows:
        verdicts += measure_dialect(photos, peers, arguments.passes)
    if "scaling" in rows:
        verdicts += measure_scaling(photos, arguments.passes)
    if "startup" in rows:
        verdicts += measure_startup()
    if "memory" in rows:
        verdicts += measure_memory()
    if "leaks" in rows:
        verdicts += measure_leaks()
    if "distance" in rows:
        measure_distance(photos, peers)
    if "export" in rows:
        verdicts += measure_export(photos, arguments.passes)
    if "models" in rows:
        verdicts += measure_models(photos, peers, arguments.passes)
    if "compiled-models" in rows:
        verdicts += measure_compiled_models(photos, peers, arguments.passes)
    if verdicts:
        print_verdicts(verdicts)


if __name__ == "__main__":
    main()
