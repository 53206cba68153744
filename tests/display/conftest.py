import pytest

from pixmill.display import gallery


class Tiles(list):
    footer = ""


@pytest.fixture
def tiles(monkeypatch):
    """The pictures and captions of the last sheet that was made."""
    seen, sheet = Tiles(), gallery.sheet

    def watched(tiles, columns, footer):
        seen[:], seen.footer = tiles, footer
        return sheet(tiles, columns, footer)

    monkeypatch.setattr(gallery, "sheet", watched)
    return seen
