"""`preview` shows what the pipeline would really give, and leaves no trace."""

import random

import numpy as np
import pytest
import torch
from torchvision.transforms import v2

from pixmill import preview
from pixmill import transforms as T
from support import in_containers, noise, to_array
from support.every_transform import all_states, example, transform_names

IMAGE = noise(3, 160, 160)


def geometry(T):
    return [T.RandomCrop(120), T.Compose([T.RandomHorizontalFlip(), T.RandomVerticalFlip(0)])]


def training(T):
    tail = [T.ToImage(), T.ToDtype(torch.float32, scale=True), T.Normalize([0.4, 0.5, 0.6], [0.2, 0.3, 0.1])]
    return T.Compose([*geometry(T), *tail])


@pytest.mark.parametrize("library", [T, v2])
def test_the_draws_are_those_of_the_next_calls_in_true_colour(tiles, library):
    preview(training(library), IMAGE, draws=3, size=160)
    assert [tile.title for tile in tiles] == ["input", "draw 1", "draw 2", "draw 3"]
    for tile, expected in zip(tiles, [IMAGE, *(T.Compose(geometry(T))(IMAGE) for _ in range(3))], strict=True):
        assert np.array_equal(tile.picture, to_array(expected))


@pytest.mark.parametrize("library", [T, v2])
def test_each_step_of_nested_pipelines_is_shown(tiles, library):
    preview(training(library), IMAGE, steps=True, size=160)
    names = "input RandomCrop RandomHorizontalFlip RandomVerticalFlip ToImage ToDtype Normalize"
    assert [tile.title for tile in tiles] == names.split()
    cropped = T.RandomCrop(120)(IMAGE)
    assert np.array_equal(tiles[1].picture, to_array(cropped))
    assert np.array_equal(tiles[-1].picture, to_array(T.RandomHorizontalFlip()(cropped)))
    assert tiles[-1].detail == "3 x 120 x 120 float32\nundone for display"


def test_a_caption_says_what_a_draw_chose(tiles):
    steps = [T.RandomChoice([T.Pad(1), T.Pad(2), T.CenterCrop(9)], [0, 0, 1]), T.RandomApply([T.Pad(1)], 0)]
    preview(T.Compose(steps), IMAGE, steps=True)
    assert [tile.detail for tile in tiles[1:]] == [
        "3 x 9 x 9 uint8\nCenterCrop",
        "3 x 9 x 9 uint8\nskipped by this draw",
    ]


def test_a_layout_is_followed_through_the_steps():
    planar = preview(training(T), IMAGE.numpy(), layout="CHW", steps=True)
    assert planar == preview(T.Compose([training(T)], layout="CHW"), IMAGE.numpy(), steps=True)
    assert planar == preview(training(T), IMAGE, steps=True)


@pytest.mark.parametrize("options", [{}, {"seed": 5}, {"steps": True}])
def test_no_generator_moves_even_after_an_error(options):
    def drawing(image):
        return image[..., : 99 + int(9 * random.random() + 9 * np.random.rand())]  # noqa: NPY002

    before = all_states()
    preview(T.Compose([T.RandomCrop(150), drawing]), IMAGE, **options)
    with pytest.raises(ZeroDivisionError):
        preview(T.Compose([T.RandomCrop(150), drawing, lambda image: 1 / 0]), IMAGE, **options)
    assert all_states() == before


def test_a_seed_picks_the_draws():
    pictures = [preview(T.RandomCrop(100), IMAGE, seed=seed) for seed in (1, 2)]
    torch.manual_seed(1)
    assert preview(T.RandomCrop(100), IMAGE) == pictures[0] != pictures[1]


def test_steps_that_work_in_place_reach_neither_the_input_nor_another_draw(tiles):
    def scribble(image):
        image[:10] //= 2
        return image

    for image in (IMAGE.clone(), to_array(IMAGE).copy()):
        before = np.asarray(image).copy()
        preview(scribble, image, draws=2)
        assert np.array_equal(image, before)
        assert tiles[0].picture != tiles[1].picture == tiles[2].picture


def test_a_tensor_from_a_model_is_taken(tiles):
    preview(T.Pad(1), torch.ones(3, 4, 4, requires_grad=True) / 2, draws=1)
    assert tiles[1].detail == "3 x 6 x 6 float32"


def test_several_views_are_shown_side_by_side(tiles):
    for image in in_containers(IMAGE).values():
        preview(T.MultiView([training(T), training(T)]), image, draws=2)
        assert [tile.title for tile in tiles] == ["input", "draw 1", "draw 1", "draw 2", "draw 2"]


@pytest.mark.parametrize("name", transform_names())
def test_every_transform_can_be_previewed_and_rendered(tiles, name):
    step, value = example(T, name)
    preview(step, value, draws=1, size=32)
    assert tiles[-1].title.startswith("draw 1")
    assert name in step._repr_html_()


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "pipeline must be", lambda: preview(IMAGE, T.Pad(1))),
        (TypeError, "preview's input must hold an image", lambda: preview(T.Pad(1))),
        (TypeError, "what draw 1 gives must hold an image", lambda: preview(lambda image: 3, IMAGE)),
        (ValueError, "draws", lambda: preview(T.Pad(1), IMAGE, draws=0)),
        (ValueError, "seed", lambda: preview(T.Pad(1), IMAGE, seed=-1)),
        (TypeError, "steps", lambda: preview(T.Pad(1), IMAGE, steps="yes")),
    ],
)
def test_a_mistake_is_named(error, message, call):
    with pytest.raises(error, match=message):
        call()


def test_a_sequential_is_opened(tiles):
    preview(torch.nn.Sequential(v2.CenterCrop(8), v2.RandomInvert(1)), IMAGE, steps=True)
    assert [tile.title for tile in tiles] == ["input", "CenterCrop", "RandomInvert"]


def test_only_the_view_that_was_normalised_is_undone(tiles):
    preview(T.MultiView([T.Normalize([0.5], [0.2]), T.Identity()]), IMAGE / 255, draws=1, size=160)
    assert [np.array_equal(tile.picture, to_array(IMAGE)) for tile in tiles] == [True] * 3


def test_a_class_is_no_pipeline():
    with pytest.raises(TypeError, match="make an instance"):
        preview(T.RandomCrop, IMAGE)
