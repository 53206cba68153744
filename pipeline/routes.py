"""Following a run's images from step to step, so that a record can say how each result's pixels have moved.

A step gets tracked images, which note their windows, flips, resizes and warps. Those are collected when it ends.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core.annotations import checked_canvas
from ..core.roles import PICTURES
from ..core.warps import Affine, Perspective
from ..engine.border import role_of
from ..engine.tracking import SWAP, Move, Tracked, untracked
from .image_choice import size_of
from .json_values import to_json
from .sample import Sample, name_of

Size = tuple[int, int]
Entry = dict[str, Any]
"""One move as a record holds it: the "step" that made it, its kind under "move", and its numbers."""
FOREIGN, OPAQUE = "foreign", "opaque"
"""The kinds of move that have no numbers: whatever other people's code did, and one that cannot be undone."""
_PICTURE = "_picture"
"""The first move of an image that is handed to a step says which of the sample's it is."""


def size_after(entry: Entry, size: Size) -> Size:
    return checked_canvas(size[::-1] if entry["move"] == "transpose" else entry.get("size", size))


class Route(NamedTuple):
    """The way of one image so far."""

    start: Size
    size: Size
    entries: tuple[Entry, ...] = ()

    def then(self, step: str, entry: Entry) -> "Route":
        size = size_after(entry, self.size)
        return Route(self.start, size, (*self.entries, {"step": step, **entry}))

    def as_json(self) -> dict[str, Any]:
        return {"size": list(self.start), "moves": to_json(list(self.entries))}


def _opaque(why: str) -> Entry:
    return {"move": OPAQUE, "why": why}


def _keeps_geometry(step: Any) -> bool:
    """Whether the step promises that it moves no pixel."""
    return getattr(step, "keeps_geometry", False) is True


def _entry(move: Move) -> Entry:
    match move:
        case ("_window", top, left, height, width, _):
            return {"move": "window", "corner": [top, left], "size": [height, width]}
        case ("_flipped", y_step, x_step):
            return {"move": "flip", "steps": [y_step, x_step]}
        case ("_transposed",):
            return {"move": "transpose"}
        case ("_resized", height, width, *_):
            return {"move": "resize", "size": [height, width]}
        case ("_warped", Affine(matrix, height, width, expanded), *_):
            return {"move": "affine", "matrix": list(map(float, matrix)), "size": [height, width], "expanded": expanded}
        case ("_warped", Perspective(coefficients, height, width), *_):
            return {"move": "perspective", "coefficients": list(map(float, coefficients)), "size": [height, width]}
        case ("_warped", mapping, *_):
            return _opaque("it distorts the image by other than a matrix") | {"size": [mapping.height, mapping.width]}
        case (method, pairs) if method == SWAP:
            return {"move": "swap", "pairs": list(map(list, pairs))}
    return _opaque("it rearranges the image in a way that annotations cannot follow")


@dataclass
class _Followed:
    """A sample, and what is known of its images."""

    sample: Sample
    groups: list[list[Route]]
    """The routes of each image. A stacked batch is one image with several."""
    tracked_for: Any = None
    """The step that has the images in their tracked form."""
    latest: str = "the pipeline"
    branches: list["_Followed"] = field(default_factory=list)
    """The samples that the running step has made of this one, and has run steps on."""

    def routes(self) -> list[Route]:
        return [route for group in self.groups for route in group]

    def pictures(self) -> list[int]:
        return [i for i in self.sample.candidates() if role_of(self.sample.leaves[i]) in PICTURES]

    def size(self, place: int) -> Size:
        height, width = size_of(self.sample.leaves[place], self.sample.layout)
        return int(height), int(width)

    def line_up(self, places: Sequence[int]) -> None:
        """Give each of these images its group of routes."""
        routes = self.routes()
        if not any(route.entries for route in routes):
            self.groups = [[Route(size, size)] for size in map(self.size, places)]
        elif places and len(places) != len(self.groups):
            self.groups = [routes[k :: len(places)] or routes[:1] for k in range(len(places))]
        for group, size in zip(self.groups, map(self.size, places), strict=False):
            lost = _opaque("it changes the image's size by code that is not pixmill's") | {"size": list(size)}
            group[:] = [route if route.size == size else route.then(self.latest, lost) for route in group]

    def note(self, step: str, entry: Entry) -> None:
        self.groups, self.latest = [[route.then(step, entry) for route in group] for group in self.groups], step

    def collect(self) -> None:
        """Take the moves off the tracked images."""
        step, self.tracked_for, leaves = self.tracked_for, None, self.sample.leaves
        if step is None:
            return
        results = [leaves[place] for place in self.pictures()]
        if all(type(image) is Tracked and image.moves[:1] and image.moves[0][:1] == (_PICTURE,) for image in results):
            sources, self.groups = self.groups, []
            for (_, source), *moves in (image.moves for image in results):
                group = sources[source]
                for entry in map(_entry, moves):
                    group = [route.then(name_of(step), entry) for route in group]
                self.groups.append(list(group))
        elif not _keeps_geometry(step):
            self.note(name_of(step), _opaque("it makes new pixels, whose places in its input are not known"))
        leaves[:] = map(untracked, leaves)


class Follower:
    """Hears of each step of one run."""

    def __init__(self) -> None:
        self.running: list[_Followed] = []
        """The sample of each step that has begun and not ended, from the outermost on."""
        self.first: _Followed | None = None
        self.batch_entry: Sample | None = None

    def _followed(self, sample: Sample) -> _Followed:
        if not self.running:
            self.first = self.first or _Followed(sample, [])
            return self.first
        parent = self.running[-1]
        parent.collect()
        if known := next((each for each in (parent, *parent.branches[-1:]) if each.sample is sample), None):
            return known
        branch, routes = (
            _Followed(sample, [list(group) for group in parent.groups], latest=parent.latest),
            parent.routes(),
        )
        if sample is self.batch_entry and len(routes) > (count := len(branch.pictures())):
            branch.groups = [[route] for route in routes[count * len(parent.branches) :][:count]]
        parent.branches.append(branch)
        return branch

    @contextmanager
    def step(self, sample: Sample) -> Iterator[None]:
        followed = self._followed(sample)
        if not followed.groups or followed is not next(reversed(self.running), None):
            followed.line_up(followed.pictures())
        self.running.append(followed)
        yield
        self.running.pop()
        followed.collect()
        if followed.branches:
            followed.groups, followed.branches = [group for each in followed.branches for group in each.groups], []
        elif any(route.entries[-1:] and route.entries[-1]["move"] in (FOREIGN, OPAQUE) for route in followed.routes()):
            followed.line_up(followed.pictures())

    def took(self, step: Any, sample: Sample, places: Sequence[int]) -> None:
        """`step` has tagged these leaves, and is about to work on them."""
        if not self.running or (followed := self.running[-1]).sample is not sample:
            return
        followed.collect()
        pictures = followed.pictures()
        if pictures and set(pictures) <= set(places):
            followed.line_up(pictures)
            followed.tracked_for, followed.latest = step, name_of(step)
            for number, place in enumerate(pictures):
                image = sample.leaves[place]
                sample.leaves[place] = Tracked(image.pixels, image.container, ((_PICTURE, number),))

    def foreign(self, step: Any) -> None:
        """Code that is not ours is about to get the real images."""
        if self.running and not _keeps_geometry(step):
            self.running[-1].collect()
            self.running[-1].note(name_of(step), {"move": FOREIGN})

    def as_json(self) -> list[dict[str, Any]]:
        return [route.as_json() for route in self.first.routes()] if self.first else []
