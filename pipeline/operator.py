"""Operators: transforms that are written as one function of an image."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import torch

from ..core.errors import NoTorchForm
from ..core.roles import ANNOTATIONS, FOREIGN, GEOMETRY, PICTURES, PLAIN, ROLE_OF_TYPE
from ..core.rules import ArgumentValidateRule, DataValidateRule
from ..engine.border import role_of, tag, tagged
from ..engine.placement import placed
from ..engine.tagged import TaggedArray
from ..engine.tracking import Moves, Tracked, after, moved, moves_to, same_moves, untracked
from ..engine.user_kernels import has_kernels
from . import draws
from .base import Transform, set_placement
from .overrides import is_built_in
from .recording import all_states, set_states
from .redirection import draws_redirected
from .sample import Params, Sample, step_name
from .structure import mapped

_NOT_AN_ARRAY = "An operator's image has a shape, a dtype and a layout; np.asarray(image) gives its pixels."


def get_HWC_from_layout_dynamic(image: Any) -> tuple[int, int, int]:
    """The height, width and number of channels, whatever the layout. Boxes and keypoints give their canvas and 1.

    >>> pixmill.get_HWC_from_layout_dynamic(torch.zeros(8, 3, 20, 30))
    (20, 30, 3)
    """
    image = tagged(image)
    height, width = image._size()
    return height, width, image.pixels.channels if isinstance(image, TaggedArray) else 1


def get_HWC_from_layout_pipeline(image: Any) -> tuple[int, int, int, Any]:
    """As `get_HWC_from_layout_dynamic`, followed by the image: the usual `preprocess_data` of an operator.

    >>> pixmill.get_HWC_from_layout_pipeline(PIL.Image.new("L", (30, 20)))[:3]
    (20, 30, 1)
    """
    return *get_HWC_from_layout_dynamic(image), image


class Operator(Transform, metaclass=abc.ABCMeta):
    """A transform that is one function of an image, `_kernel`. What it does with pixmill's functions fuses.

    Each image goes through `input_rules`, to `device`, and through `preprocess_data` and `_kernel`. Masks, boxes and
    keypoints then move as the image did; if that cannot be known, the call raises.

    >>> class LeftHalf(pixmill.Operator):
    ...     preprocess_data = pixmill.get_HWC_from_layout_pipeline
    ...     def _kernel(self, data):
    ...         height, width, channels, image = data
    ...         return F.slice(image, [0], [width // 2], axis_names="W")
    >>> image, mask = LeftHalf()(PIL.Image.new("RGB", (30, 20)), pixmill.Mask(np.zeros((20, 30), np.uint8)))
    >>> image.size, mask.data.shape
    ((15, 20), (20, 15))
    """

    arg_rules: ClassVar[Sequence[type[ArgumentValidateRule]]] = ()
    input_rules: ClassVar[Sequence[type[DataValidateRule]]] = ()
    preprocess_data: ClassVar[Callable[[Any], Any] | None] = None
    """A plain function of the image, whose result `_kernel` gets in place of the image."""
    keeps_geometry: ClassVar[bool] = False
    """Set this if `_kernel` makes new pixels by code of its own, and leaves each where it was."""
    _blank_channels = 3

    def __init__(self, device: Any = None, **arguments: Any) -> None:
        super().__init__()
        self.verify_args(**arguments)
        set_placement(self, arguments.get("layout"), device)

    def _may_draw(self) -> bool:
        return not is_built_in(type(self))

    def _why_in_python(self, annotated: bool) -> str | None:
        if not is_built_in(type(self)):
            return "it is an operator of the user's"
        if self._may_draw():
            return "its kernel may draw, and all images of a sample must get one draw"
        return "it learns how to move annotations by watching its kernel" if annotated else None

    @classmethod
    def verify_args(cls, /, **arguments: Any) -> None:
        """Give the keywords to each of `arg_rules`."""
        for rule in cls.arg_rules:
            rule.verify(**arguments)

    @classmethod
    def verify_data(cls, data: Any) -> None:
        """Give an image to each of `input_rules`."""
        for rule in cls.input_rules:
            rule.verify(data)

    @abc.abstractmethod
    def _kernel(self, data: Any) -> Any:
        """The new image: a result of pixmill's functions, or an array or tensor in the layout of the given one."""

    def forward(self, *inputs: Any, generator: torch.Generator | None = None, layout: str | None = None) -> Any:
        if generator is None and len(inputs) == 1 and isinstance(inputs[0], TaggedArray):  # within another operator
            return self._applied(inputs[0], self.device)
        return super().forward(*inputs, generator=generator, layout=layout)

    def transform(self, inpt: Any, params: Params) -> Any:
        return self(inpt)

    def _applied(self, image: TaggedArray, device: str | None) -> Any:
        if type(image) is not Tracked:  # a kernel gets the same kind of image whether annotations follow or not
            return _all_untracked(self._applied(Tracked(image.pixels, image.container), device))
        try:
            self.verify_data(image)
            return self._made_from(image if device is None else after(image, placed(image, device)))
        except NoTorchForm as error:
            raise NoTorchForm(f"in {step_name(self)}, {error}") from None
        except (AttributeError, RuntimeError, TypeError) as error:
            if Tracked.__name__ in str(error) and _NOT_AN_ARRAY not in getattr(error, "__notes__", ()):
                error.add_note(_NOT_AN_ARRAY)
            raise

    def _made_from(self, image: Any) -> Any:
        preprocess = type(self).preprocess_data
        result = self._kernel(image if preprocess is None else preprocess(image))
        if result is None:
            raise TypeError(f"the _kernel of {step_name(self)} must return an image, got None")
        if ROLE_OF_TYPE[type(result)] in PICTURES:
            result = image.with_pixels(result)
        return image._unmoved(result) if self.keeps_geometry else result

    def _run(self, sample: Sample) -> None:
        device, sample.device = sample.device, None  # the rules see an image before it moves to the device
        places = sample.take(PICTURES, self)
        sample.device, images = device, [sample.leaves[i] for i in places]
        if self._params(sample, images) is None:
            return
        if sample.listener is None and draws.state.generator is None:
            self._work(sample, places, images)
        else:
            with sample.fused_code(self):
                self._work(sample, places, images)

    def _work(self, sample: Sample, places: Sequence[int], images: list[Any]) -> None:
        others = [leaf for i, leaf in enumerate(sample.leaves) if i not in places and _may_have_to_follow(leaf)]
        if len(images) == 1 and not others:
            results = [self._applied(images[0], sample.device)]
        else:
            results = self._with_one_draw(lambda image: self._applied(image, sample.device), images)
            self._move_annotations(sample, images, results, others)
            results = list(map(_continued, images, results))
        for place, result in zip(places, results, strict=True):
            sample.leaves[place] = result
        if not all(isinstance(result, TaggedArray) for result in results):
            sample.flatten_leaves()
        sample.alone &= sample.device is None

    def _with_one_draw(self, apply: Callable[[Tracked], Any], images: list[Any], are_blank: bool = False) -> list[Any]:
        """Each image's result, from the same random numbers.

        Other threads may share torch's generator, so it is never rewound. The last image draws from it, and the others
        from copies.
        """
        images = [Tracked(image.pixels, image.container, (), are_blank) for image in images]
        if len(images) < 2 or not self._may_draw():
            return list(map(apply, images))
        states, copy = all_states(), torch.Generator()

        def from_copy(image: Tracked) -> Any:
            with draws.drawing_from(copy):
                set_states(states)
                with draws_redirected():
                    return apply(image)

        results = list(map(from_copy, images[:-1]))
        with draws.drawing_from(copy):
            drawn = all_states()["torch"]
            set_states(states)  # for Python's and NumPy's generators, which have no copy for each thread
        last = apply(images[-1])
        if drawn not in (states["torch"], all_states()["torch"]):  # another thread may have taken those numbers
            last = from_copy(images[-1])
        return [*results, last]

    def _moves_by_size(self, images: list[Any], results: list[Any]) -> list[tuple[Any, Moves | None]]:
        """Not a dict, as a size that is being traced has no hash."""
        found = [(image._size(), moves_to(result)) for image, result in zip(images, results, strict=True)]
        for size, moves in found[1:]:
            if not same_moves(_first_for(size, found), moves):
                raise ValueError(
                    f"{step_name(self)} moved two images of one sample in different ways; its geometry must depend "
                    "only on their size and on the global generators of torch, NumPy and Python"
                )
        return found

    def _move_annotations(self, sample: Sample, images: list[Any], results: list[Any], others: list[Any]) -> None:
        if not images and not self.keeps_geometry:  # with no image, run the kernel on a blank one to see its moves
            sizes = {tagged(leaf)._size() for leaf in others if role_of(leaf) in ANNOTATIONS}
            images = [tag(np.broadcast_to(np.uint8(0), (*size, self._blank_channels))) for size in sizes]
            results = self._with_one_draw(self._made_from, images, are_blank=True)
        moves_of = self._moves_by_size(images, results)
        if not others or all(moves == () for _, moves in moves_of):
            return
        for place in sample.take(GEOMETRY, self):
            leaf = sample.leaves[place]
            if role_of(leaf) in ANNOTATIONS:
                sample.leaves[place] = moved(leaf, self._known(_first_for(leaf._size(), moves_of), leaf.container.kind))
        for leaf in others:
            if role_of(leaf) is FOREIGN:
                raise TypeError(f"{step_name(self)} moves pixels, and cannot move a {type(leaf).__name__} with them")

    def _known(self, moves: Moves | None, kind: type) -> Moves:
        if moves is None:
            raise ValueError(
                f"{step_name(self)} cannot move the sample's {kind.__name__} with its image, because its _kernel makes "
                "new pixels by other code than pixmill's functions, or slices a batch. Use those functions for the "
                "geometry; if no pixel moves, set keeps_geometry = True on the class"
            )
        return moves


def _first_for(size: tuple[int, int], moves_by_size: list[tuple[Any, Moves | None]]) -> Moves | None:
    return next((moves for each, moves in moves_by_size if each == size), None)


def _all_untracked(result: Any) -> Any:
    return untracked(result) if isinstance(result, TaggedArray) else mapped(untracked, result)


def _continued(image: TaggedArray, result: Any) -> Any:
    """`result`, whose moves count from `image`. It stays tracked only if that was, as it is for a record."""
    return mapped(lambda leaf: after(image, untracked(leaf), *leaf.moves) if type(leaf) is Tracked else leaf, result)


def _may_have_to_follow(leaf: Any) -> bool:
    role = role_of(leaf)
    if role is PLAIN:
        return leaf.ndim >= 2
    return role in ANNOTATIONS or (role is FOREIGN and has_kernels(type(leaf)))
