"""Writing down what a run draws, and feeding it to another run.

A record has an entry for each step that ran, in order. It holds the step's "params" or, where those cannot be listed,
the states of the "generators" from before the step. It also has the "sizes" of the inputs, for which positions in
pixels were drawn, and the "routes" by which the pixels of each result have moved.
"""

import base64
import json
import random
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

from ..core.arguments import Fill
from ..core.errors import InvalidArgument
from ..core.roles import GEOMETRY, PICTURES
from ..engine.border import role_of, tagged
from . import draws
from .global_random import CopyOfGlobal
from .image_choice import size_of
from .inversion import inverted
from .json_values import check_format, from_json, to_json
from .own_generators import own_states
from .redirection import draws_redirected
from .routes import Follower
from .sample import Listener, Params, Sample, step_name

FORMAT, VERSION = "pixmill.record", 1
States = dict[str, Any]

_MOST_LISTED = 256  # a larger array among a user's params is a field of noise
_MOST_STATE_BYTES = 1 << 16


class Record(dict[str, Any]):
    """What `Transform.record` gives: a dict that JSON can hold. `Record(json.loads(text))` restores a stored one.

    ```json
    {"format": "pixmill.record", "version": 1, "sizes": [[[40, 60]]], "steps": [
      {"step": "RandomResizedCrop", "params": {"top": 3, "left": 20, "height": 30, "width": 27}},
      {"step": "RandomApply", "params": null},
      {"step": "GaussianNoise", "generators": {"torch": "eAGN1ok7..."}}
    ]}
    ```

    - "sizes" has the heights and widths in the input, then in each sample of a `PerSample`. Without it, any size fits.
    - "steps" has each step that ran, but for `Compose`, `MultiView` and `Identity`. A subclass of yours has two
      entries, for `make_params` and `transform`.
    - "params" is what `make_params` gave, written as by `save`, or null if the step was skipped.
    - "generators" takes its place for noise, code that is not pixmill's, and a subclass's params with an array of over
      256 values or an object that `save` cannot write. It has the earlier state of each global generator that moved
      ("torch", "python", "numpy"), as about 4 kB of base64 of zlib.
    - "own_generator" marks a step that drew from a generator of its own, which cannot be replayed.
    - "routes" is for `invert`: each result's original "size", and its "moves". Records of pixmill 0.1 lack it.

    >>> batch, record = T.Letterbox(100).record(torch.zeros(3, 100, 200))
    >>> record.invert({"boxes": torch.tensor([[10.0, 25, 60, 75]]), "scores": torch.tensor([0.5])})
    {'boxes': tensor([[ 20.,   0., 120., 100.]]), 'scores': tensor([0.5000])}
    """

    __module__ = __name__.partition(".")[0]

    def __init__(self, stored: Mapping[str, Any]) -> None:
        check_format(stored, FORMAT, VERSION, "the record")
        super().__init__(stored)

    def invert(self, predictions: Any, *, format: str = "XYXY", fill: Fill = 0, ignore: Sequence[str] = ()) -> Any:
        """Map boxes, keypoints and masks from the pipeline's result to its input, in the same structure and types.

        They may be marked, or plain under the keys "boxes", "keypoints" and "masks". `format` is that of plain boxes:
        torchvision's name, or albumentations' such as "yolo". Masks get `fill` where the result did not show the
        input. After `MultiView` or `PerSample`, give a list with an entry for each image.
        A step without an inverse raises; `ignore` names those of your own that move no pixels.
        """
        if "routes" not in self:
            raise ValueError(
                "the record cannot be inverted, as pixmill 0.1 did not note how pixels moved; it can still be "
                "replayed. Record the pipeline again"
            )
        if not isinstance(self["routes"], list):
            raise ValueError(f'the record\'s "routes" must be a list, got {self["routes"]!r:.80}')
        return inverted(self["routes"], predictions, ignore, fill, format)


def _torch_state() -> States:
    return {"torch": draws.current_generator().get_state().numpy().tobytes()}


def all_states() -> States:
    """Other people's code may also draw from Python's and NumPy's global generators."""
    name, key, *rest = np.random.get_state()  # noqa: NPY002
    return {**_torch_state(), "python": random.getstate(), "numpy": (name, np.asarray(key).tolist(), *rest)}


def set_states(states: States) -> None:
    for name, state in states.items():
        if name == "torch":
            draws.current_generator().set_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))
        elif name == "python":
            random.setstate((state[0], tuple(state[1]), state[2]))
        else:
            np.random.set_state(tuple(state))  # noqa: NPY002


@contextmanager
def generators_restored() -> Iterator[None]:
    """Draw what the next call would, from a copy of torch's generator. Python's and NumPy's are put back afterwards."""
    copy = CopyOfGlobal()
    copy.set_state(torch.get_rng_state())
    with draws.drawing_from(copy):
        before = all_states()
        try:
            with draws_redirected():
                yield
        finally:
            set_states(before)


def _packed(states: States) -> dict[str, str]:
    raw = {name: state if name == "torch" else json.dumps(state).encode() for name, state in states.items()}
    return {name: base64.b64encode(zlib.compress(content, 1)).decode() for name, content in raw.items()}


def _unpacked(name: str, text: str) -> Any:
    reader = zlib.decompressobj()
    content = reader.decompress(base64.b64decode(text, validate=True), _MOST_STATE_BYTES)
    if not reader.eof or name not in ("torch", "python", "numpy"):
        raise ValueError(f"not a state of the generator {name!r}")
    return content if name == "torch" else json.loads(content)


def _drawn_since(step: Any, before: States, own_before: list[Any]) -> dict[str, Any]:
    """The earlier state of each global generator that has moved, and whether one of the step's own has."""
    after = all_states()
    moved = {"generators": _packed({name: state for name, state in before.items() if state != after[name]})}
    return moved if own_states(step) == own_before else {**moved, "own_generator": True}


def _with_lists(value: Any) -> Any:
    """Our own steps take lists for tuples, which keeps their entries easy to read."""
    if type(value) is dict:
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if type(value) in (list, tuple) else value


def _listed(params: Params | None) -> Any:
    """A user's params as JSON data. Raises TypeError if they hold a large array or an object of the user's own."""
    arrays = (leaf for leaf in tree_leaves(params) if isinstance(leaf, (np.ndarray, torch.Tensor)))
    if any(np.prod(array.shape) > _MOST_LISTED for array in arrays):
        raise TypeError("too large to list")
    return to_json(params)


def _sizes_in(sample: Sample) -> list[list[int]]:
    """Each height and width among the sample's images and annotations, once."""
    leaves = [sample.leaves[i] for i in sample.candidates() if role_of(sample.leaves[i]) in GEOMETRY]
    sizes = (size_of(leaf, sample.layout) if role_of(leaf) in PICTURES else tagged(leaf)._size() for leaf in leaves)
    return [[int(height), int(width)] for height, width in dict.fromkeys(sizes)]


class _OfInputs(Listener):
    """Hears of the caller's sample, and of each sample of a batch."""

    has_begun = False

    def begin(self, sample: Sample) -> None:
        if not self.has_begun:
            self.has_begun = True
            self.begin_entry(sample)


class Recorder(_OfInputs):
    def __init__(self) -> None:
        self.entries: list[dict[str, Any]] = []
        self.sizes: list[list[list[int]]] = []
        self.follower = Follower()

    def finished(self) -> Record:
        parts = {"sizes": self.sizes, "steps": self.entries, "routes": self.follower.as_json()}
        return Record({"format": FORMAT, "version": VERSION, **parts})

    def begin_entry(self, sample: Sample) -> None:
        self.sizes.append(_sizes_in(sample))
        self.follower.batch_entry = sample

    def running(self, sample: Sample) -> AbstractContextManager[None]:
        return self.follower.step(sample)

    def took(self, step: Any, sample: Sample, places: Sequence[int]) -> None:
        self.follower.took(step, sample, places)

    def params(self, step: Any, draw: Callable[[], Params | None]) -> Params | None:
        entry: dict[str, Any] = {"step": step_name(step)}
        self.entries.append(entry)
        if step._lazy and not step._recorded_as_state:
            params = draw()
            entry["params"] = to_json(_with_lists(params))
            return params
        if step._lazy:  # it may go on drawing as it transforms, so the state is kept even if it has not moved yet
            entry["generators"] = _packed(_torch_state())
            return draw()
        before = all_states(), own_states(step)
        params = draw()
        try:
            entry["params"] = _listed(params)
        except TypeError:
            entry |= _drawn_since(step, *before)
        return params

    @contextmanager
    def fused_code(self, step: Any) -> Iterator[None]:
        before = all_states(), own_states(step)
        yield
        self.entries.append({"step": step_name(step), **_drawn_since(step, *before)})

    @contextmanager
    def foreign(self, step: Any) -> Iterator[None]:
        self.follower.foreign(step)
        with self.fused_code(step):
            yield


class _Replayed(dict[str, Any]):
    step: str

    def __missing__(self, key: str) -> Any:
        raise _misfit(f"its params for {self.step} lack {key!r}")


def _misfit(reason: str) -> ValueError:
    return ValueError(f"the record does not fit this pipeline: {reason}")


def _is_entry(entry: Any) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("step"), str)


class Player(_OfInputs):
    """To be run with a scratch generator in `draws.state`, which takes the recorded states of torch's."""

    def __init__(self, record: dict[str, Any]) -> None:
        check_format(record, FORMAT, VERSION, "the record")
        self.entries, self.used = record.get("steps", ()), 0
        self.supplied = False
        """Whether the latest step is built in, and works with params from the record."""
        if not isinstance(self.entries, list) or not all(_is_entry(entry) for entry in self.entries):
            raise ValueError(f'the record\'s "steps" must be a list of objects with a "step", got {self.entries!r:.80}')
        sizes = record.get("sizes", [])  # the first records had none
        if not isinstance(sizes, list) or not all(isinstance(each, list) for each in sizes):
            raise ValueError(f'the record\'s "sizes" must be a list with a list for each sample, got {sizes!r:.80}')
        self.sizes = iter(sizes)

    def begin_entry(self, sample: Sample) -> None:
        recorded = next(self.sizes, None)
        if recorded and (others := [size for size in _sizes_in(sample) if size not in recorded]):
            self.supplied = False
            raise ValueError(
                f"the record was drawn for an input of height and width {' or '.join(map(str, recorded))}, and cannot "
                f"be replayed on one of {others[0]}; resize the input first"
            )

    def _next(self, step: Any) -> dict[str, Any]:
        self.supplied = False
        if self.used == len(self.entries):
            raise _misfit(f"it ends after {self.used} steps, and the pipeline goes on to {step_name(step)}")
        entry = self.entries[self.used]
        self.used += 1
        if entry["step"] != step_name(step):
            raise _misfit(f"its step {self.used} is {entry['step']}, and the pipeline's is {step_name(step)}")
        return entry

    @contextmanager
    def naming_its_entry(self) -> Iterator[None]:
        """Steps trust what they have drawn, so one that is given other params may fail in any way."""
        try:
            yield
        except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            if not self.supplied:
                raise
            entry = self.entries[self.used - 1]
            kind = type(error) if type(error) in (TypeError, InvalidArgument) else ValueError
            given = f"step {self.used}, {entry['step']}, has the params {entry['params']!r:.120}"
            raise kind(f"cannot replay the record, whose {given}: {error}") from error

    def check_finished(self) -> None:
        if self.used < len(self.entries):
            raise _misfit(f"the pipeline ends after {self.used} steps, before {self.entries[self.used]['step']}")

    @contextmanager
    def _rewound(self, entry: dict[str, Any]) -> Iterator[None]:
        if not isinstance(entry.get("generators"), dict):
            raise _misfit(f"its step {self.used}, {entry['step']}, has no state of the generators")
        if entry.get("own_generator"):
            raise ValueError(
                f"cannot replay {entry['step']}, which drew from a generator of its own; a record holds only the "
                "global generators of torch, NumPy and Python"
            )
        # Putting back one that the step leaves alone would make other threads repeat their draws.
        saved = {name: state for name, state in all_states().items() if name != "torch" and name in entry["generators"]}
        try:
            try:
                set_states({name: _unpacked(name, text) for name, text in entry["generators"].items()})
            except (LookupError, OverflowError, RuntimeError, TypeError, ValueError, zlib.error) as error:
                raise ValueError(f"the record's generator state for {entry['step']} is damaged: {error}") from error
            yield
        finally:
            set_states(saved)

    def params(self, step: Any, draw: Callable[[], Params | None]) -> Params | None:
        entry = self._next(step)
        if "params" not in entry:
            with self._rewound(entry):
                return draw()
        params = from_json(entry["params"])
        if params is None or not step._lazy:
            return params
        if not isinstance(params, dict):
            raise _misfit(f"its params for {entry['step']} must be an object or null, got {params!r:.60}")
        replayed = _Replayed(params)
        replayed.step, self.supplied = entry["step"], True
        return replayed

    @contextmanager
    def foreign(self, step: Any) -> Iterator[None]:
        with self._rewound(self._next(step)):
            yield

    fused_code = foreign
