"""Pipelines as JSON files."""

import contextlib
import functools
import json
import os
import shutil
import uuid
from pathlib import Path
from typing import Any

from .. import albumentations, transforms, v1
from ..core.arguments import file_path
from ..pipeline.base import Transform
from ..pipeline.json_values import check_format, from_json, to_json
from ..pipeline.sample import step_name
from . import open_clip_steps, timm_policies, timm_steps, v1_steps

FORMAT, VERSION = "pixmill.pipeline", 1
_DIALECTS = v1, albumentations
_BASES = (
    albumentations.BaseCompose,
    albumentations.BasicTransform,
    albumentations.DualTransform,
    albumentations.ImageOnlyTransform,
)


@functools.cache
def savable_classes() -> dict[str, type[Transform]]:
    """The only classes that a file can name."""
    exported = [getattr(transforms, name) for name in transforms.__all__]
    for module in (open_clip_steps, timm_policies, timm_steps, v1_steps):
        own = (kind for name, kind in vars(module).items() if not name.startswith("_"))
        exported += [kind for kind in own if getattr(kind, "__module__", None) == module.__name__]
    classes = [kind for kind in exported if isinstance(kind, type) and issubclass(kind, Transform)]
    for dialect in _DIALECTS:
        named = (getattr(dialect, name) for name in dialect.__all__)
        classes += [kind for kind in named if isinstance(kind, type) and issubclass(kind, Transform)]
    with_code = (Transform, transforms.Lambda, v1.Lambda, albumentations.Lambda)
    return {_saved_name(kind): kind for kind in classes if kind not in with_code and kind not in _BASES}


def _saved_name(kind: type) -> str:
    is_of_dialect = any(kind.__module__ == dialect.__name__ for dialect in _DIALECTS)
    return f"{kind.__module__.rpartition('.')[2]}.{kind.__name__}" if is_of_dialect else kind.__name__


def _step_to_json(step: Any) -> dict[str, Any]:
    name = step_name(step)
    if savable_classes().get(_saved_name(type(step))) is not type(step):
        is_known = type(step).__module__.startswith(("torchvision.", "albumentations."))
        advice = "; convert it with pixmill.accelerate first" if is_known else ""
        raise TypeError(f"cannot save {name}: a file holds only pixmill's own steps and plain data, never code{advice}")
    if getattr(step, "dataset", None) is not None:
        raise TypeError(
            f"cannot save {name}: a file cannot hold its dataset; save it without, and set its dataset after load"
        )
    if step._forward_hooks or step._forward_pre_hooks or any(map(callable, vars(step).values())):
        raise TypeError(f"cannot save {name}: it has a hook or a method of its own, and a file never holds code")
    arguments = step._arguments_of(step)
    _built(type(step), arguments, "save")  # attributes may have been changed to something that would not load
    return {"$step": _saved_name(type(step)), **to_json(arguments, _step_to_json)}


def _built(kind: type[Transform], arguments: dict[str, Any], action: str) -> Transform:
    try:
        steps = arguments.get("transforms")  # a class is callable too, and would pass for a step
        if isinstance(steps, (list, tuple)) and any(isinstance(step, type) for step in steps):
            raise TypeError("a class can only be a key of a per-type dict, and is no step")
        return kind(**arguments)
    except (TypeError, ValueError) as error:
        raise ValueError(f"cannot {action} {kind.__name__}: {error}") from error


def _step_from_json(data: dict[str, Any]) -> Transform:
    name = data.get("$step")
    if not isinstance(name, str):
        raise ValueError(f"cannot load the value {data!r:.120}: it is of no kind that this pixmill knows")
    if name not in savable_classes():
        raise ValueError(f"cannot load the unknown step {name!r}")
    arguments = {key: from_json(value, _step_from_json) for key, value in data.items() if key != "$step"}
    return _built(savable_classes()[name], arguments, "load")


def _write_atomically(path: Path, text: str) -> None:
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("x", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        temporary.unlink(missing_ok=True)


def save(pipeline: Transform, path: str | os.PathLike[str]) -> None:
    """Write a transform or pipeline to a JSON file. The file is replaced whole, or not at all.

    A step that is code (a Lambda, a function, a subclass, another library's step) raises a TypeError that names it.

    A step is written as its constructor's arguments; one that is left out takes its default. Files and records of
    version 1 stay readable in later releases.

    ```json
    {"format": "pixmill.pipeline", "version": 1, "pipeline": {"$step": "Compose", "transforms": [
      {"$step": "CenterCrop", "size": {"$tuple": [224, 224]}},
      {"$step": "ToDtype", "dtype": {"$dtype": "float32"}, "scale": true}
    ]}}
    ```

    | value | JSON |
    |---|---|
    | infinity, NaN | `{"$float": "-inf"}` |
    | enum | `{"$enum": ["InterpolationMode", "bilinear"]}` |
    | tensor | `{"$tensor": {"dtype": "uint8", "shape": [2], "base64": "AQI="}}`, row-major and little-endian |
    | NumPy array | the same, under `"$array"` |
    | dict by class | `{"$dict": [[{"$class": "tv_tensors.Mask"}, 255], ["others", 0]]}` |

    The classes are `PIL.Image.Image`, `numpy.ndarray`, `torch.Tensor`, `pixmill.Image` and those of `tv_tensors`.
    Import torchvision before loading a file that names one for which pixmill has no class of its own.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pixmill.save(T.CenterCrop(8), pathlib.Path(folder, "crop.json"))
    ...     pixmill.load(pathlib.Path(folder, "crop.json"))
    CenterCrop(size=(8, 8))
    """
    document = {"format": FORMAT, "version": VERSION, "pipeline": _step_to_json(pipeline)}
    _write_atomically(file_path("path", path).resolve(), json.dumps(document, indent=2, allow_nan=False) + "\n")


def load(path: str | os.PathLike[str]) -> Transform:
    """Read a file that `save` wrote. It runs no code from the file; an unknown step or newer format is a ValueError.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pixmill.save(T.Compose([T.Resize(16), T.CenterCrop(8)]), pathlib.Path(folder, "eval.json"))
    ...     pixmill.load(pathlib.Path(folder, "eval.json"))(torch.zeros(3, 20, 30)).shape
    torch.Size([3, 8, 8])
    """
    path = file_path("path", path)
    try:
        document = json.loads(path.read_bytes())
        check_format(document, FORMAT, VERSION, "a saved pipeline")
        if not isinstance(document.get("pipeline"), dict):
            raise ValueError(f'"pipeline" must be a step, got {document.get("pipeline")!r:.60}')
        return _step_from_json(document["pipeline"])
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not a saved pipeline: {error}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
