import numpy as np
import PIL.Image
import pytest
import torch
from hypothesis import find, given, settings
from hypothesis import strategies as st

from pixmill import functional as F
from pixmill import transforms as T
from pixmill.core.dtypes import BY_TORCH
from pixmill.core.pillow import MODES
from pixmill.testing import assert_images_close, images, pipelines, samples
from pixmill.testing.containers import STRIDES_OF, as_chw, in_container
from pixmill.testing.steps import CONTAINERS, GENERAL, PARTICULAR
from support import noise, run_python, seeded, seeds
from support.every_transform import transform_names


def drawn(strategy, count=60):
    found = []
    settings(max_examples=count)(given(strategy)(lambda value: found.append(value)))()
    return found


def test_images_left_alone_are_varied():
    found = drawn(images(), 150)
    assert {type(image) for image in found} == {torch.Tensor, np.ndarray, PIL.Image.Image}
    assert {as_chw(image).dtype for image in found} == {torch.uint8, torch.float32}
    arrays = [image for image in found if isinstance(image, np.ndarray)]
    assert {min(array.ndim, 4) for array in arrays} == {2, 3, 4}
    assert any(min(array.strides) < 0 for array in arrays)
    assert any(not image.is_contiguous() for image in found if isinstance(image, torch.Tensor))


@pytest.mark.parametrize(
    ("options", "holds"),
    [
        ({"container": "numpy", "dtype": np.int16}, lambda x: type(x) is np.ndarray and x.dtype == np.int16),
        ({"dtype": torch.bfloat16}, lambda x: x.dtype is torch.bfloat16),
        ({"mode": ["P", "I;16B", "1"]}, lambda x: x.mode in ("P", "I;16B", "1")),
        ({"container": "pil", "channels": 4}, lambda x: x.mode == "RGBA"),
        ({"channels": 5, "size": (2, 7), "batch": ()}, lambda x: F.get_dimensions(x) == [5, 2, 7]),
        ({"min_side": 50, "max_side": 52}, lambda x: all(50 <= side <= 52 for side in F.get_size(x))),
        ({"batch": (4, 2)}, lambda x: x.shape[:2] == (4, 2) and x.ndim == 5),
        ({"layout": "NWCH", "channels": 5, "size": (6, 7)}, lambda x: x.shape[1:] == (7, 5, 6)),
        ({"layout": "HWC", "size": (6, 7)}, lambda x: np.shape(x) in ((6, 7, 1), (6, 7, 3))),
        ({"layout": "HW", "size": (6, 7)}, lambda x: np.shape(x) == (6, 7)),
        ({"strides": "read-only"}, lambda x: not x.flags.writeable),
    ],
)
def test_images_are_what_was_asked_for(options, holds):
    assert all(map(holds, drawn(images(**options), 25)))


def test_any_reaches_every_dtype_and_mode():
    small = {"size": (1, 2), "batch": (), "strides": "contiguous"}
    assert {x.dtype for x in drawn(images(container="torch", dtype="any", **small), 200)} == set(BY_TORCH)
    assert {x.mode for x in drawn(images(mode="any", **small), 250)} == set(MODES)


def test_an_impossible_image_is_refused_at_once():
    with pytest.raises(ValueError, match="no image has all of container='pil', channels=5"):
        images(container="pil", channels=5)


@pytest.mark.parametrize("layout", [None, "CHW", "HWC", "WCNH"])
@pytest.mark.parametrize("container", ["torch", "numpy"])
def test_every_arrangement_holds_the_same_pixels(container, layout):
    pixels = noise(2, 3, 4, 5, dtype=torch.int16)
    made = [in_container(pixels, container, strides, layout) for strides in STRIDES_OF[container]]
    assert all(torch.equal(as_chw(image, layout), pixels) for image in made)
    assert len({np.asarray(image).strides for image in made}) >= 5


def test_images_and_pipelines_shrink_to_small_cases():
    assert find(images(), lambda image: F.get_size(image)[0] > 2).tolist() == [[[1], [2], [3]]]
    image = torch.ones(3, 4, 4)
    pipeline = find(pipelines(), lambda each: len(seeded(0, each, image)[0]) == 1, settings=settings(max_examples=500))
    assert repr(pipeline) == "Compose(\n    Grayscale(num_output_channels=1)\n)"


@settings(max_examples=40)
@given(samples(box_format="any"))
def test_a_sample_is_consistent(sample):
    size = T.query_size([sample[key] for key in ("image", "mask", "boxes", "keypoints")])
    assert sample["mask"].shape in (size, (len(sample["labels"]), *size))
    assert len(sample["boxes"]) == len(sample["keypoints"]) == len(sample["labels"])
    assert_images_close(F.clamp_keypoints(sample["keypoints"]), sample["keypoints"], atol=0)
    if sample["boxes"].shape[-1] == 4:
        assert len(T.SanitizeBoundingBoxes()(sample)["labels"]) == len(sample["labels"])


def test_parts_of_a_sample_can_be_left_out():
    for sample in drawn(samples(masks=False, keypoints=False, box_format="XYWH", mode="RGB"), 10):
        assert (list(sample), sample["boxes"].format) == (["image", "boxes", "labels"], "XYWH")


@given(pipelines(), images() | samples(), seeds)
def test_the_usual_pipelines_accept_the_usual_inputs(pipeline, value, seed):
    result = seeded(seed, pipeline, value)[0]
    assert min(F.get_size(result["image"] if isinstance(result, dict) else result)) > 0


def test_pipelines_of_chosen_steps():
    found = drawn(pipelines([T.Pad, "JPEG", F.invert, st.builds(T.Grayscale)], min_steps=2, max_steps=3), 30)
    assert {len(pipeline.transforms) for pipeline in found} == {2, 3}
    kinds = {type(step) for pipeline in found for step in pipeline.transforms}
    assert kinds == {T.Pad, T.JPEG, type(F.invert), T.Grayscale}


def test_every_built_in_transform_has_a_strategy():
    """Give a new class a line in pixmill/testing/steps.py."""
    made_of_the_callers_objects = {"Lambda", "LinearTransformation", "CopyPaste", "DetectionMixUp", "Mosaic"}
    assert set(transform_names()) - {*GENERAL, *PARTICULAR, *CONTAINERS} == made_of_the_callers_objects


def test_what_is_imported():
    code = """
        import sys, pixmill
        print("hypothesis" in sys.modules)
        sys.modules["hypothesis"] = None
        try:
            import pixmill.testing
        except ImportError as error:
            print("pixmill[testing]" in str(error))
        del sys.modules["hypothesis"]
        from pixmill.testing import check_operator, samples
        check_operator(pixmill.transforms.Pad(1), samples(), max_examples=2)
        print("torchvision" in sys.modules)
    """
    assert run_python(code).split() == ["False", "True", "False"]
