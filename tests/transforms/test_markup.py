"""The HTML of pipelines and explanations says what their text says, and users' text stays text."""

from html.parser import HTMLParser

import pytest
import torch

import pixmill
from pixmill import transforms as T
from support import noise

MARKUP = "<b class=\"x\">a & 'b'</b>\n<i>, c: $d$"


class Page(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.tags, self.open, self.text = set(), [], ""
        self.feed(value._repr_html_())
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


def function(image):
    return image


function.__name__ = MARKUP


class Noted(T.Transform):
    def __init__(self):
        super().__init__()
        self.note = MARKUP

    def transform(self, inpt, params):
        return inpt


@pytest.mark.parametrize("step", [function, T.Lambda(function), Noted(), type(MARKUP, (T.Pad,), {})(1)], ids=type)
def test_users_text_is_escaped(step):
    pipeline = T.Compose([T.RandomApply([step], 1)])
    assert MARKUP in Page(pipeline).text
    assert Page(pipeline).tags == Page(pixmill.explain(pipeline, noise(3, 8, 8))).tags == {"div", "span"}


def test_a_pipeline_shows_its_steps_in_order_and_marks_those_that_do_not_fuse():
    steps = [T.Resize(8), T.PerSample(T.RandomApply([T.Pad(3), torch.nn.Identity()], 0.25)), T.Lambda(abs)]
    words = "Compose Resize size=[8] PerSample RandomApply p=0.25 Pad padding=3 Identity fused Lambda fused"
    rest = text = Page(T.Compose(steps)).text
    for word in words.split():
        rest = rest[rest.index(word) + len(word) :]
    assert text.count("not fused") == 2


def test_an_explanation_loses_no_word_and_is_plain_text_elsewhere():
    pipeline = T.Compose([T.Resize(6), T.RandomHorizontalFlip(0), torch.clone, T.CenterCrop(4)])
    explanation = pixmill.explain(pipeline, noise(3, 8, 8))
    text = Page(explanation).text
    assert all(word.strip(":,") in text for word in explanation.replace("->", "").split())
    assert "<" not in repr(explanation) + repr(T.Compose([T.Resize(6)]))
