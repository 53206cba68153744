"""Finding the labels of a sample."""

import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..core.roles import PLAIN
from ..pipeline.base import Transform
from ..pipeline.sample import Sample, kind_of, role_of

LabelsGetter = Callable[[Any], Any] | str | Sequence[str] | None


def _is_list_of_labels(value: Any) -> bool:
    return isinstance(value, (tuple, list)) and all(isinstance(entry, (str, numbers.Number)) for entry in value)


def _target_of(sample: Any) -> Any:
    return sample[1] if isinstance(sample, (tuple, list)) and len(sample) > 1 else sample


def _are_keys(value: Any) -> bool:
    return isinstance(value, (tuple, list)) and bool(value) and all(isinstance(key, str) for key in value)


def _under_keys(sample: Any, keys: Sequence[str]) -> Any:
    target = _target_of(sample)
    if not isinstance(target, Mapping) or not all(key in target for key in keys):
        found = f"the keys {list(target)}" if isinstance(target, Mapping) else kind_of(target).__name__
        raise ValueError(f"labels_getter={keys!r} needs a dict with those keys, alone or second in a pair; got {found}")
    return tuple(target[key] for key in keys) if len(keys) > 1 else target[keys[0]]


def _usual_labels(sample: Any) -> Any:
    target = _target_of(sample)
    if role_of(target) is PLAIN or (target is not sample and _is_list_of_labels(target)):
        return target
    if isinstance(target, Mapping):
        keys = [key for key in target if isinstance(key, str) and "label" in key.lower()]
        if keys:
            return target[next((key for key in keys if key.lower() == "labels"), keys[0])]
    found = f"the keys {list(target)}" if isinstance(target, Mapping) else kind_of(target).__name__
    raise ValueError(
        "labels_getter='default' needs a dict with a key such as 'labels', or a pair whose second item is such a dict "
        f"or holds the labels; got {found}. Pass a function that finds the labels, or None if there are none"
    )


class WithLabels(Transform):
    """A step that changes labels too."""

    def __init__(self, labels_getter: LabelsGetter) -> None:
        super().__init__()
        if not (
            _are_keys(labels_getter)
            or labels_getter is None
            or callable(labels_getter)
            or (isinstance(labels_getter, str) and labels_getter == "default")
        ):
            raise ValueError(
                f"labels_getter must be 'default', a list of keys, a callable or None, got {labels_getter!r}"
            )
        self.labels_getter = labels_getter

    def _labels(self, sample: Sample) -> Any:
        return self._sample_and_labels(sample)[1]

    def _sample_and_labels(self, sample: Sample) -> tuple[Any, Any]:
        """The caller's code gets real objects; our own search leaves the pixels waiting."""
        if callable(self.labels_getter):
            value = sample.value()
            return value, self.labels_getter(value)
        if not self._lazy:
            sample.compute()
        value = sample.assembled()
        if isinstance(self.labels_getter, (tuple, list)):
            return value, _under_keys(value, self.labels_getter)
        return value, None if self.labels_getter is None else _usual_labels(value)
