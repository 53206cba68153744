"""The differences of calls and containers that docs/from-albumentations.md lists, against albumentations itself.

Those of single transforms are tested with each, in tests/albumentations_api.
"""

import copy
import pickle
import re
from pathlib import Path

import albumentations as theirs
import numpy as np
import pytest

from pixmill import albumentations as A
from support.albumentations_oracle import picture, pipeline, targets
from support.programs import outcome

PAGE = (Path(__file__).parents[1] / "docs/from-albumentations.md").read_text(encoding="utf-8")
LIBRARIES = A, theirs


def test_the_table_names_only_transforms_that_exist():
    named = re.findall(r"`([A-Z]\w+)", " ".join(re.findall(r"(?m)^\| (.*?) \|", PAGE.partition("## Differences")[2])))
    assert named
    assert set(named) <= set(A.__all__)


def test_seeded_steps_draw_independently():
    def widths(A):
        composed = A.Compose([A.Pad((1, 0, 0, 0), p=0.5), A.Pad((2, 0, 0, 0), p=0.5)], seed=0)
        return {composed(image=np.zeros((1, 1), np.uint8))["image"].shape[1] for _ in range(40)}

    assert list(map(widths, LIBRARIES)) == [{1, 2, 3, 4}, {1, 4}]


def test_a_box_that_has_left_the_image_does_not_come_back():
    def boxes(A):
        composed = A.Compose([A.Crop(0, 0, 30, 30), A.Rotate((30, 30), p=1)], A.BboxParams("pascal_voc"))
        return len(composed(image=picture(), bboxes=[[40, 5, 50, 25]])["bboxes"])

    assert list(map(boxes, LIBRARIES)) == [0, 1]


def test_types_of_results():
    data = {**targets(), "labels": [1, 2, 3, 4, 5]}
    ours, original = (pipeline(A, A.NoOp(), A.ToTensorV2())(**copy.deepcopy(data)) for A in LIBRARIES)
    assert (type(ours["labels"][0]), type(original["labels"][0])) == (int, float)
    assert (ours["image"].is_contiguous(), original["image"].is_contiguous()) == (True, False)
    assert ours["bboxes"].dtype == ours["keypoints"].dtype == np.float32
    assert not np.shares_memory(ours["mask"].numpy(), data["mask"])


def test_labels_belong_to_the_usual_target():
    composed = A.Compose([A.Crop(0, 0, 9, 9)], A.BboxParams("coco", ["labels"]), additional_targets={"more": "bboxes"})
    result = composed(image=picture(), more=[[1, 1, 2, 2]], bboxes=[[20, 1, 2, 2], [3, 3, 2, 2]], labels=["a", "b"])
    assert (result["more"], result["labels"]) == ([[1, 1, 2, 2]], ["b"])


def test_what_raises_or_warns_here():
    with pytest.raises(ValueError, match=r"fill must be.*-1"):
        A.Pad(1, fill=-1)(image=picture())
    with pytest.raises(NotImplementedError, match="save_applied_params"):
        A.Pad(1).get_applied_params()
    with pytest.raises(TypeError, match="positional"):
        A.ImageOnlyTransform(False, 0.5)
    assert theirs.ImageOnlyTransform(False, 0.5).p == 0
    with pytest.warns(UserWarning, match="InitSchema is ignored"):
        type("Checked", (A.ImageOnlyTransform,), {"InitSchema": object})


def test_the_usual_modules_can_be_imported():
    from pixmill.albumentations.core.transforms_interface import DualTransform
    from pixmill.albumentations.pytorch.transforms import ToTensorV2

    assert (DualTransform, ToTensorV2) == (A.DualTransform, A.pytorch.transforms.ToTensorV2)


def stored_pipeline():
    steps = [A.OneOf([A.D4(), A.Compose([A.RandomCrop(30, 30)])], p=1), A.PadIfNeeded(40, 40), A.ToTensorV2()]
    return A.Compose(steps, A.BboxParams("pascal_voc", ["labels"]), A.KeypointParams("xyas"), seed=3)


def test_a_stored_pickle_and_a_copy_act_like_a_new_pipeline():
    stored = pickle.loads((Path(__file__).parent / "albumentations_api/pipeline_0_2.pickle").read_bytes())
    copy.copy(stored).transforms = []
    assert outcome(stored, targets()) == outcome(stored_pipeline(), targets())
