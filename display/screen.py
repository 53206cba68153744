"""Putting a picture before the user's eyes."""

import base64
import sys
from typing import Any

import PIL.Image


def _notebook() -> Any:
    """The IPython shell, if a kernel runs it. Whoever has one has imported IPython."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return shell if hasattr(shell, "kernel") else None


class Picture(PIL.Image.Image):
    """A PIL image that the cell which has shown it does not show again, as its result."""

    _shown_in_cell: int | None = None

    def _ipython_display_(self) -> None:
        shell = sys.modules["IPython"].get_ipython()
        shown_in, self._shown_in_cell = self._shown_in_cell, None
        if shown_in != shell.execution_count:
            png = base64.b64encode(self._repr_png_() or b"").decode()
            shell.display_pub.publish({"image/png": png, "text/plain": repr(self)})

    def __repr__(self) -> str:
        return f"<picture of {self.width} x {self.height} pixels>"


def presented(image: PIL.Image.Image, display: bool) -> PIL.Image.Image:
    picture = Picture()
    vars(picture).update(vars(image))
    if display and (shell := _notebook()) is not None:
        picture._ipython_display_()
        picture._shown_in_cell = shell.execution_count
    elif display and getattr(sys.stdout, "isatty", bool)():
        picture.show()
    return picture
