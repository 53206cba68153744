"""What programs written for albumentations do besides calling its transforms as documented."""

import importlib

import albumentations as theirs
import numpy as np
import PIL.Image
import pytest

from pixmill import albumentations as A
from support.albumentations_oracle import assert_results_close, picture


def assert_same_on_each_call(make, **data):
    """The third call and later ones run programs."""
    ours, expected = make(A), make(theirs)(**data)
    for _ in range(4):
        assert_results_close(ours(**data), expected)


@pytest.mark.parametrize(("channels", "fill"), [(0, (7, 8, 9)), (1, (7, 8, 9)), (3, (7, 8, 9, 10)), (5, (0, 0, 0))])
def test_a_colour_pads_any_number_of_channels(channels, fill):
    def steps(A):
        fills = {"fill": fill, "fill_mask": (2, 2, 2)}
        return A.Compose([A.PadIfNeeded(40, 60, **fills), A.CenterCrop(44, 50, pad_if_needed=True, **fills)])

    assert_same_on_each_call(steps, image=picture(channels=channels), mask=picture(channels=0))


@pytest.mark.parametrize("step", [A.Pad(1, fill_mask=(1, 2)), A.Rotate(fill_mask=(1, 2), p=1)], ids=["pad", "warp"])
def test_too_short_a_fill_is_named(step):
    with pytest.raises(ValueError, match=r"fill_mask must be one value, or one for each of the 3 channels"):
        step(image=picture(), mask=picture())


def test_a_pad_that_adds_nothing_gives_new_memory():
    composed, data = A.Compose([A.PadIfNeeded(8, 8)]), {"image": picture(), "mask": picture(channels=0)}
    for _ in range(4):
        for name, value in composed(**data).items():
            assert np.array_equal(value, data[name])
            assert not np.shares_memory(value, data[name])


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(
    "step", [A.Downscale((1, 1), p=1), A.Posterize((8, 8), p=1), A.ColorJitter(0, 0, 0, 0, p=1)], ids=repr
)
def test_a_step_that_changes_no_level_gives_new_memory(step, dtype):
    image = (picture() > 127).astype(dtype)
    for _ in range(4):
        result = step(image=image)["image"]
        assert np.array_equal(result, image)
        assert not np.shares_memory(result, image)


def test_steps_that_move_nothing_need_no_format():
    def steps(A):
        return A.Compose([A.Sequential([A.InvertImg(p=1)], p=1), A.ToTensorV2()])

    data = {"image": picture(), "bboxes": [[10, 5, 30, 20]], "keypoints": [[3, 4]]}
    assert_same_on_each_call(steps, **data)
    assert A.InvertImg(p=1)(**data)["bboxes"] is data["bboxes"]
    with pytest.raises(ValueError, match="bboxes needs a Compose with bbox_params"):
        A.Compose([A.InvertImg(), A.OneOf([A.HorizontalFlip()])])(**data)


def test_a_subclass_keeps_steps_under_any_name():
    def steps(A):
        class Both(A.ImageOnlyTransform):
            def __init__(self):
                self.early = A.InvertImg(p=1)
                super().__init__(p=1)
                self.transform = A.HorizontalFlip(p=1)

            def apply(self, img, **params):
                return self.transform(**self.early(image=img))["image"]

        return A.Compose([A.VerticalFlip(p=1), Both()])

    assert_same_on_each_call(steps, image=picture(), mask=picture(channels=0))


@pytest.mark.parametrize("composed", [A.Compose([A.HorizontalFlip()], p=0), A.Compose([])], ids=["skipped", "empty"])
def test_a_pil_image_becomes_an_array_though_no_step_runs(composed):
    image = PIL.Image.fromarray(picture())
    for _ in range(4):
        assert_results_close(composed(image=image), {"image": picture()})
        assert_results_close(composed({"image": image, "mask": image}), {"image": picture(), "mask": picture()})


def test_classes_are_in_the_modules_that_define_them_in_albumentations():
    assert A.__version__ == theirs.__version__
    for name in A.__all__:
        module = importlib.import_module(f"pixmill.{getattr(theirs, name).__module__}")
        assert getattr(module, name) is getattr(A, name)
    assert A.augmentations.geometric.resize.Resize is A.Resize
    with pytest.raises(AttributeError, match=r"pixmill\.load"):
        A.load("pipeline.json")


def test_a_hook_that_is_put_on_an_inner_compose_later_is_called():
    inner, calls, image = A.Compose([A.HorizontalFlip(p=1)]), [], np.zeros((4, 6, 3), np.uint8)
    pipeline = A.Compose([inner, A.VerticalFlip(p=1)])
    for _ in range(8):
        pipeline(image=image)
    inner.register_forward_hook(lambda *_: calls.append(1))
    pipeline(image=image)
    assert calls == [1]
