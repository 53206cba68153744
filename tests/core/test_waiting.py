import gc
import io
import sys

import pytest

from pixmill.core.waiting import compiling


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Cell(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(("screen", "shows"), [(Terminal, True), (Cell, True), (io.StringIO, False)])
def test_a_compile_shows_a_line_to_a_person_and_takes_it_back(screen, shows, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen())
    with compiling("blur-0123"):
        line = sys.stderr.getvalue()
    assert ("compiling" in line and "(blur)" in line) == shows
    assert sys.stderr.getvalue() == (f"{line}\r{' ' * (len(line) - 1)}\r" if shows else "")


def test_the_collector_runs_again_after_a_failed_compile():
    with pytest.raises(KeyError), compiling("blur-0123"):
        raise KeyError
    assert gc.isenabled()
