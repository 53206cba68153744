"""A sample on its way through a pipeline: its leaves, which of them are images, and how to put it together again."""

import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import PIL.Image
import torch

from ..core.annotations import Annotation
from ..core.arguments import is_sequence
from ..core.roles import GEOMETRY, MASK, OTHER, PICTURES, PLAIN, RASTERS, ROLE_OF_TYPE
from ..core.switches import switched
from ..engine.border import TAGGED, tag, tagged
from ..engine.border import role_of as role_of
from ..engine.destinations import Destination
from ..engine.files.encoded import shared
from ..engine.ownership import owned
from ..engine.placement import placed
from ..engine.tagged import TaggedArray
from ..engine.user_kernels import has_kernels
from ..functional.size import get_dimensions, get_size
from . import draws
from .image_choice import further_arrays, has_size, plain_images
from .image_choice import kind_of as kind_of
from .redirection import draws_redirected
from .structure import assembled, flattened, views_in

Params = dict[str, Any]


class Listener:
    """Stands between the steps of a run and their draws, to watch them or to supply them."""

    sees_programs = False
    """Whether pipelines run as programs while it listens. It then hears their steps as those are traced."""

    def cut(self, step: Any, reason: str) -> None:
        """A step runs eagerly."""

    def params(self, step: Any, draw: Callable[[], Params | None]) -> Params | None:
        """What one of our steps is to do. None is nothing."""
        return draw()

    def begin(self, sample: "Sample") -> None:
        """A sample was made. The first is the caller's."""

    def begin_entry(self, sample: "Sample") -> None:
        """The steps are about to run on one sample of a batch."""

    def running(self, sample: "Sample") -> AbstractContextManager[None]:
        """Around each step."""
        return nullcontext()

    def took(self, step: Any, sample: "Sample", places: Sequence[int]) -> None:
        """A step has tagged these leaves, and is about to work on them."""

    def part(self, name: str) -> None:
        """A function, or a node of a graph, states its work."""

    @contextmanager
    def foreign(self, step: Any) -> Iterator[None]:
        """Around code that is not ours, and may draw anything."""
        yield

    @contextmanager
    def fused_code(self, step: Any) -> Iterator[None]:
        """Around an operator or a function under `adjust_input`, which may draw anything too, and whose work fuses."""
        yield


def step_name(step: Any) -> str:
    return str(getattr(step, "__name__", type(step).__name__))


def name_of(step: Any) -> str:
    """For people to read: a `partial` has its function's."""
    return step_name(step.func if isinstance(step, functools.partial) else step)


class _Listening(threading.local):
    listener: Listener | None = None


listened = _Listening()


def listening(listener: Listener | None) -> AbstractContextManager[None]:
    return switched(listened, "listener", listener)


def is_pil(leaf: Any) -> bool:
    return issubclass(kind_of(leaf), PIL.Image.Image)


class Sample:
    """Leaves are tagged when a step first takes them, and computed only when someone needs real objects."""

    __slots__ = (
        *("alone", "borrows", "destination", "device", "layout", "leaves", "listener", "sizes_checked", "spread"),
        "structure",
    )
    is_traced = False
    is_named = False
    """Whether it is a call by names, as in albumentations, whose labels are not among the leaves."""

    def __init__(self, inputs: tuple[Any, ...], layout: str | None, device: str | None = None) -> None:
        if not inputs:
            raise TypeError("a transform needs an image or a sample to work on, got no arguments")
        self.layout, self.listener = layout, listened.listener
        self.device = device
        """Where the running step, or the nearest container that says, wants its images."""
        self.spread = len(inputs) > 1
        """Whether the sample came as several arguments, and so goes to a callable as several."""
        self.borrows = False
        """Whether other people's code has made leaves, in memory that it may write to again on its next call."""
        self.destination: Destination | None = None
        """Where the results of the running step may be written, if it runs pipelines of its own."""
        self.become(inputs if self.spread else inputs[0])
        if self.listener is not None:
            self.listener.begin(self)

    def become(self, value: Any) -> None:
        self.structure: Any
        self.alone = False
        """Whether the sample is a single tagged picture, which needs no search."""
        if ROLE_OF_TYPE[type(value)] is OTHER and type(value) not in TAGGED:
            self.leaves: list[Any] = []
            self.structure, self.sizes_checked = flattened(value, self.leaves), False
        else:
            self.leaves, self.structure = [value], None

    # A traced sample has more to do in the next four.

    def in_turn(self, places: Sequence[int]) -> Iterable[int]:
        """For a loop in which each turn runs a step."""
        return places

    def drawn_by(self, step: Any, inputs: list[Any]) -> Params | None:
        return step._draw(inputs)

    def move_along(self, step: Any, params: Params) -> None:
        """`step` has transformed the leaves that it took."""

    def change_annotations(self, change: Callable[["Sample"], None]) -> None:
        """For a step that needs the real sample, and leaves its images alone."""
        change(self)

    def flatten_leaves(self) -> None:
        """After a step that turned leaves into several. Nothing is computed."""
        self.become(self.assembled())

    def assembled(self) -> Any:
        """The sample in its structure, with its leaves as they are now."""
        return self.leaves[0] if self.structure is None else assembled(self.structure, iter(self.leaves))

    def compute(self) -> None:
        self.alone = False
        self._follow_layout()
        self.leaves = [leaf._deliver() if type(leaf) in TAGGED else leaf for leaf in self.leaves]

    def _follow_layout(self) -> None:
        """A given layout describes the input; after a step such as ToImage, the image has that step's."""
        if self.layout is not None:
            pictures = (leaf for leaf in self.leaves if type(leaf) is TaggedArray and role_of(leaf) in PICTURES)
            if not all(leaf.layout.endswith(self.layout) for leaf in pictures):
                self.layout = None

    def value(self) -> Any:
        """The sample as the caller knows it."""
        if self.alone and self.layout is None:
            return self.leaves[0]._deliver()
        self.compute()
        return self.assembled()

    def own_leaves(self) -> None:
        """For a sample that is kept while the same steps run on another."""
        if self.borrows:
            self.leaves, self.borrows = list(map(owned, self.leaves)), False

    def branches(self, count: int) -> Iterator["Sample"]:
        """Samples that each start from this one. Work that waits is done once, and a PIL image is opened once."""
        self.compute()
        opened = [shared(tag(leaf)) if isinstance(leaf, PIL.Image.Image) else leaf for leaf in self.leaves]
        for _ in range(count):
            branch = Sample.__new__(Sample)
            branch.layout, branch.listener, branch.spread = self.layout, self.listener, self.spread
            branch.device, branch.borrows, branch.destination = self.device, self.borrows, None
            branch.leaves, branch.structure, branch.sizes_checked = opened.copy(), self.structure, False
            branch.alone = self.structure is None and self.device is None and type(opened[0]) is TaggedArray
            yield branch

    def call(self, step: Callable[..., Any]) -> None:
        """Hand the whole sample to a callable that cannot fuse."""
        value, self.borrows = self.value(), True
        if self.listener is None and draws.state.generator is None:
            self.become(step(*value) if self.spread else step(value))
            return
        with self.foreign(step):
            self.become(step(*value) if self.spread else step(value))

    def fuse(self, function: Callable[..., Any]) -> None:
        """As `call`, for a function under `adjust_input`. One picture goes to it uncomputed."""
        if (
            self.structure is not None
            or role_of(self.leaves[0]) not in PICTURES
            or has_kernels(kind_of(self.leaves[0]))
        ):
            self.call(function)
            return
        image = tagged(self.leaves[0], self.layout)
        if self.listener is None and draws.state.generator is None:
            self.become(function(image))
        else:
            (self.listener or Listener()).part(name_of(function))
            self.leaves[0] = image
            (self.listener or Listener()).took(function, self, (0,))
            with self.fused_code(function):
                self.become(function(self.leaves[0]))
        self.alone = self.structure is None and self.device is None and type(self.leaves[0]) is TaggedArray
        self.borrows |= type(self.leaves[0]) is not TaggedArray

    @contextmanager
    def foreign(self, step: Any) -> Iterator[None]:
        self.borrows = True
        with (self.listener or Listener()).foreign(step), draws_redirected(), listening(None):
            yield

    @contextmanager
    def fused_code(self, step: Any) -> Iterator[None]:
        with (self.listener or Listener()).fused_code(step), draws_redirected(), listening(None):
            yield

    @contextmanager
    def laid_out_as(self, layout: str) -> Iterator[None]:
        """For a step with a layout of its own."""
        self.compute()
        previous, self.layout = self.layout, layout
        yield
        self.compute()
        self.layout = previous

    @contextmanager
    def running_on(self, device: str) -> Iterator[None]:
        """For a step with a device of its own. Images move when a step takes them, and stay afterwards."""
        previous, self.device, self.alone = self.device, device, False
        yield
        self.device, self.alone = previous, False

    def candidates(self, without: Any = None) -> list[int]:
        """The leaves that steps may change: all that are marked, and the plain ones that `plain_images` finds."""
        roles = list(map(role_of, self.leaves))
        return _with_marked(plain_images(self.leaves, roles, self.structure, self.layout, without), roles)

    def has_user_kernels(self) -> bool:
        return any(map(has_kernels, map(type, self.leaves)))

    def candidates_of_any_rank(self) -> list[int]:
        """For a user's code, which may well be meant for labels: with no image, the first plain leaf stands for one."""
        places = self.candidates()
        if any(role_of(self.leaves[i]) in PICTURES for i in places):
            return places
        return sorted(places + [i for i, leaf in enumerate(self.leaves) if role_of(leaf) is PLAIN][:1])

    def take(self, roles: frozenset[str], step: Any, every_array: bool = False) -> Sequence[int]:
        """Tag the leaves that have one of `roles`, and give their places.

        With `every_array`, for a step that converts arrays, each array that is a picture counts as an image.
        """
        leaves = self.leaves
        if self.structure is None and type(leaves[0]) is not TaggedArray:
            role = ROLE_OF_TYPE[type(leaves[0])]
            if role in PICTURES and role in roles:
                leaves[0], self.alone = tag(leaves[0], self.layout), True
                if self.device is not None:
                    leaves[0] = placed(leaves[0], self.device)
                if self.listener is not None:
                    self.listener.took(step, self, (0,))
                return (0,)
        present = list(map(role_of, leaves))
        images = plain_images(leaves, present, self.structure, self.layout) if PLAIN in present else []
        candidates = _with_marked(images, present)
        if every_array and PLAIN in present:
            pictures = [i for i in candidates if present[i] in PICTURES]
            candidates = sorted(candidates + further_arrays(leaves, present, pictures, self.layout))
        elif PLAIN in roles:
            for rivals in images:
                self._check_one_image(rivals, step)
        places = [i for i in candidates if present[i] in roles]
        if not places and all(present[i] is OTHER for i in candidates):
            found = ", ".join(f"{type(leaf).__name__}{tuple(getattr(leaf, 'shape', ())) or ''}" for leaf in leaves[:8])
            raise TypeError(
                f"{type(step).__name__} needs an image: a PIL image, or a tensor or NumPy array of 2 or more axes; "
                f"got {found or 'an empty sample'}"
            )
        for i in places:
            leaves[i] = tagged(leaves[i], self.layout if present[i] in PICTURES else None)
            if self.device is not None:
                leaves[i] = placed(leaves[i], self.device)
        if roles is GEOMETRY and len(leaves) > 1 and not self.sizes_checked:
            self.sizes_checked = True  # steps keep equal sizes equal
            self._check_sizes_agree([leaves[i] for i in places], step)
            self._check_none_left_behind(range(len(leaves)), places, step)
        elif roles is GEOMETRY and PLAIN in present:  # an image may have become a plain tensor since then
            self._check_none_left_behind([i for i, leaf in enumerate(leaves) if type(leaf) in TAGGED], places, step)
        if len(places) > 1 and vars(step).get("inplace") and views_in(self.structure):
            for i in places:  # views may overlap, and each would be changed once for every other
                leaves[i] = leaves[i]._copied() if present[i] in RASTERS else leaves[i]
        if self.listener is not None:
            self.listener.took(step, self, places)
        return places

    def _check_one_image(self, rivals: list[int], step: Any) -> None:
        if len(rivals) > 1:
            found = " and ".join(_described(self.leaves[i]) for i in rivals[:4])
            raise ValueError(
                f"{type(step).__name__} cannot tell which is the sample's image, of {found}; put ToImage first if all "
                "are images, and mark the others with pixmill.Mask, pixmill.Boxes or pixmill.KeyPoints"
            )

    def _check_sizes_agree(self, taken: list[Any], step: Any) -> None:
        pictures = {leaf._size(): leaf for leaf in taken if leaf.container.role in PICTURES}
        for leaf in taken if pictures else ():
            if leaf._size() not in pictures:
                (size, picture), role = next(iter(pictures.items())), leaf.container.role
                what = f"a mask of shape {leaf.shape} ({leaf.layout})" if role is MASK else f"a canvas_size of {role}"
                raise ValueError(
                    f"{type(step).__name__} needs annotations of the image's height and width: got {size} in an image "
                    f"of shape {picture.shape}, and {leaf._size()} in {what}"
                )

    def _check_none_left_behind(self, among: Iterable[int], places: list[int], step: Any) -> None:
        for leaf in (self.leaves[i] for i in among if i not in places):
            sizes = (self.leaves[i]._size() for i in places if role_of(self.leaves[i]) in RASTERS)
            if role_of(leaf) is PLAIN and any(has_size(leaf, size) for size in sizes):
                raise ValueError(
                    f"{type(step).__name__} would move the image and leave behind {_described(leaf)}, which has the "
                    "image's height and width; mark it with pixmill.Mask if it is a mask, or mark each image with "
                    "pixmill.Image"
                )


def _described(plain: Any) -> str:
    return f"a plain {'array' if issubclass(kind_of(plain), np.ndarray) else 'tensor'} of shape {tuple(plain.shape)}"


def _with_marked(images: list[list[int]], roles: list[str]) -> list[int]:
    chosen = [i for image in images for i in image]
    return [i for i, role in enumerate(roles) if role is not PLAIN or i in chosen]


def _the_one(values: list[tuple[int, ...]], what: str) -> Any:
    if not values:
        raise TypeError("the sample must hold an image, and has none")
    if any(value != values[0] for value in values[1:]):
        given = " and ".join(dict.fromkeys(map(str, sorted(values))))
        raise ValueError(f"everything in a sample must have the same {what}, got {given}")
    return values[0]


def checked_list(value: Any, name: str = "flat_inputs") -> Iterable[Any]:
    if type(value) is list:
        return value
    if not (
        is_sequence(value) if isinstance(value, (range, np.ndarray, torch.Tensor)) else isinstance(value, Iterable)
    ):
        raise TypeError(f"{name} must be a list, got {type(value).__name__}")
    return value


def query_size(flat_inputs: list[Any]) -> tuple[int, int]:
    """The height and width that the images, masks and coordinates among `flat_inputs` share.

    >>> T.query_size([torch.zeros(3, 4, 6), "label"])
    (4, 6)
    """
    if type(flat_inputs) is list and len(flat_inputs) == 1:
        if type(flat_inputs[0]) is TaggedArray:
            return flat_inputs[0]._size()
        if type(flat_inputs[0]) is torch.Tensor:  # in a way that torch.compile can follow
            height, width = get_size(flat_inputs[0])
            return height, width
    return _the_one(
        [tagged(leaf)._size() for leaf in checked_list(flat_inputs) if role_of(leaf) in GEOMETRY], "height and width"
    )


def query_chw(flat_inputs: list[Any]) -> tuple[int, int, int]:
    """The channels, height and width that the images and videos among `flat_inputs` share.

    >>> T.query_chw([PIL.Image.new("RGB", (6, 4))])
    (3, 4, 6)
    """
    dimensions = [tuple(get_dimensions(leaf)) for leaf in checked_list(flat_inputs) if role_of(leaf) in PICTURES]
    return _the_one(dimensions, "channels, height and width")


TypeOrCheck = type | Callable[[Any], bool]
IMAGE_TYPES: tuple[TypeOrCheck, ...] = (torch.Tensor, PIL.Image.Image, np.ndarray, Annotation)


def check_type(obj: Any, types_or_checks: Iterable[TypeOrCheck]) -> bool:
    """Whether `obj` is an instance of one of the types, or passes one of the checks.

    >>> T.check_type(3, (str, lambda x: x > 2))
    True
    """
    for test in checked_list(types_or_checks, "types_or_checks"):
        if not callable(test):
            raise TypeError(f"types_or_checks must hold classes and functions, got {test!r:.60}")
        if isinstance(obj, test) if isinstance(test, type) else test(obj):
            return True
    return False


def has_any(flat_inputs: list[Any], *types_or_checks: TypeOrCheck) -> bool:
    """Whether any of the types or checks fits one of `flat_inputs`.

    >>> T.has_any([1, "a"], float, str)
    True
    """
    return any(check_type(leaf, types_or_checks) for leaf in checked_list(flat_inputs))


def has_all(flat_inputs: list[Any], *types_or_checks: TypeOrCheck) -> bool:
    """Whether each of the types or checks fits one of `flat_inputs`.

    >>> T.has_all([1, "a"], float, str)
    False
    """
    return all(has_any(flat_inputs, test) for test in types_or_checks)
