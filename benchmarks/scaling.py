"""Whether time grows in step with the pixels."""

from collections.abc import Sequence

from PIL import Image

from pixmill import transforms

from .inputs import CONTAINERS, Inputs
from .report import print_header, print_row
from .targets import Verdict
from .timing import Contestant, seconds_per_image
from .workloads import WORKLOADS, halve

WORKS = {"resize-bilinear": WORKLOADS["resize-bilinear"].build, "halve": halve}
SIZES = [(500, 375), (1000, 750), (2000, 1500), (4000, 3000), (8000, 6000)]
# "In step" leaves room for the image falling out of the CPU's caches.
ALLOWED_GROWTH = 2


def measure_scaling(photos: Sequence[Image.Image], passes: int) -> list[Verdict]:
    print_header(
        "Microseconds a megapixel",
        "pixmill, resizing to 224 x 224 and to half the size.",
        ["size", *(f"{work}, {container}" for work in WORKS for container in CONTAINERS)],
    )
    rows = []
    for width, height in SIZES:
        megapixels = width * height / 1e6
        images = Inputs((width, height), limit=1, repeats=max(1, round(12 / megapixels))).by_container(photos)
        contestants = {
            (work, container): Contestant(build(transforms), images[container])
            for work, build in WORKS.items()
            for container in CONTAINERS
        }
        rows.append({key: seconds / megapixels for key, seconds in seconds_per_image(contestants, passes).items()})
        print_row([f"{width} x {height}", *(f"{seconds * 1e6:.0f}" for seconds in rows[-1].values())])

    goal = f"time a megapixel under {ALLOWED_GROWTH}x the smallest size's"
    growth = {work: max(row[work, c] / rows[0][work, c] for row in rows[1:] for c in CONTAINERS) for work in WORKS}
    return [
        Verdict(f"scaling, {work}", goal, f"{worst:.2f}x", worst < ALLOWED_GROWTH) for work, worst in growth.items()
    ]
