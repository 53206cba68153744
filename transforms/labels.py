"""Finding the labels of a sample."""

from collections.abc import Callable, Mapping
from typing import Any

from ..core.roles import PLAIN
from .base import Transform
from .sample import Sample, kind_of, role_of

LabelsGetter = Callable[[Any], Any] | str | None


def _usual_labels(sample: Any) -> Any:
    target = sample[1] if isinstance(sample, (tuple, list)) and len(sample) > 1 else sample
    if role_of(target) is PLAIN:
        return target
    if isinstance(target, Mapping):
        keys = [key for key in target if isinstance(key, str) and "label" in key.lower()]
        if keys:
            return target[next((key for key in keys if key.lower() == "labels"), keys[0])]
    found = f"the keys {list(target)}" if isinstance(target, Mapping) else kind_of(target).__name__
    raise ValueError(
        "labels_getter='default' needs a dict with a key such as 'labels', or a pair whose second item is such a dict "
        f"or a tensor or array; got {found}. Pass a function that finds the labels, or None if there are none"
    )


class WithLabels(Transform):
    """A step that changes labels too."""

    def __init__(self, labels_getter: LabelsGetter) -> None:
        super().__init__()
        if not (
            labels_getter is None
            or callable(labels_getter)
            or (isinstance(labels_getter, str) and labels_getter == "default")
        ):
            raise ValueError(f"labels_getter must be 'default', a callable or None, got {labels_getter!r}")
        self.labels_getter = labels_getter

    def _labels(self, sample: Sample) -> Any:
        """The caller's code gets real objects; our own search leaves the pixels waiting."""
        if callable(self.labels_getter):
            return self.labels_getter(sample.value())
        if not self._lazy:
            sample.compute()
        return None if self.labels_getter is None else _usual_labels(sample.assembled())
