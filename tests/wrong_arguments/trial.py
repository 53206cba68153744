"""Calling each subject with each wrong value in each place, and with random pairs. It needs a process of its own."""

import copy
import faulthandler
import mmap
import os
import random
import re
import signal
import traceback
import warnings
from pathlib import Path

import PIL.Image
import torch

import pixmill
from pixmill.core import pixels
from pixmill.testing import operator_check
from pixmill.testing.refusals import raising_module

from .subjects import subjects
from .values import WRONG

_SECONDS = 10
"""Of this process's own time, so that a busy machine is no hang. Compiling does not count."""
_PAIRS = 30
_DATA = [value for value in WRONG if not callable(value)]
"""A function of the caller's may fail as it likes on another wrong value."""
_SHARING_THEIR_CHECKS = re.compile(r"(?!to_|open_).*_(image|video|mask)|.* record")
"""These hand their arguments on to code that many others reach, and get only some of the values."""


class Hang(BaseException):
    pass


def _watch(log):
    """Raises Hang in a call that is still running at the timer's next tick."""
    seen = [None]

    def on_tick(number, frame):
        files = [each.f_code.co_filename for each, _ in traceback.walk_stack(frame)]
        before, seen[0] = seen[0], None if any("toolchain" in file or "importlib" in file for file in files) else log[:]
        if before is not None and before == seen[0]:
            raise Hang

    signal.signal(signal.SIGVTALRM, on_tick)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS, _SECONDS)


def fault_of(call, arguments):
    """None if the call works, or if pixmill itself says what is wrong."""
    try:
        call(**arguments)
    except Hang:
        return "it hangs"
    except OSError as error:  # a path that is of the right type, and leads nowhere
        return None if error.errno or (raising_module(error) or "").startswith("pixmill") else repr(error)
    except Exception as error:
        module = raising_module(error) or ""
        kinds = (TypeError, ValueError, MemoryError) + (AssertionError,) * module.startswith("pixmill.testing")
        if module.startswith("pixmill.") and isinstance(error, kinds) and len(str(error).split()) > 3:
            return None
        places = [each for each in traceback.extract_tb(error.__traceback__) if "/tests/" not in each.filename]
        ours = [each for each in places if "site-packages" not in each.filename and "/lib/python" not in each.filename]
        place = f"{Path(ours[-1].filename).name}:{ours[-1].lineno} in {ours[-1].name}" if ours else "the call"
        return f"{place}: {error!r:.150}"
    return None


def _changes(subject, draw, share):
    for parameter in subject.parameters:
        yield from ({parameter: value} for value in WRONG if draw.random() < share)
    for _ in range(round(_PAIRS * share) * (len(subject.parameters) > 1)):
        yield {parameter: draw.choice(_DATA) for parameter in draw.sample(subject.parameters, 2)}


def _fresh(value):
    return copy.copy(value) if isinstance(value, (list, dict)) else value


def faults(folder, share, only=None):
    """What went wrong, the subjects that refuse their right arguments, and how many calls were made.

    Each parameter gets that `share` of the wrong values. Which ones depends only on the subject's name.
    """
    os.chdir(folder)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    PIL.Image.Image.show = lambda *args, **kwargs: None
    pixels._memory_size = lambda: 1 << 24  # so that what is merely large is refused, and takes no time
    operator_check._SURVEYED = 2
    pixmill.save(pixmill.transforms.CenterCrop(4), "pipeline.json")
    found, unproved, count = [], [], 0
    Path("last call").write_bytes(bytes(200))
    with Path("last call").open("r+b") as file, mmap.mmap(file.fileno(), 200) as log:  # it outlasts a crash
        _watch(log)
        for subject in subjects():
            if only and not only(subject.name):
                continue
            try:
                subject.call(**subject.right)
            except Exception as error:
                unproved.append(f"{subject.name}: {error!r}")
            own_share = share * (0.15 if _SHARING_THEIR_CHECKS.fullmatch(subject.name) else 1)
            faulthandler.dump_traceback_later(120 * _SECONDS, exit=True)  # a hang in compiled code never sees the timer
            for changes in _changes(subject, random.Random(subject.name), own_share):
                count += 1
                log[:] = f"{subject.name} {list(changes)} {count}".ljust(200).encode()
                if fault := fault_of(subject.call, subject.right | {key: _fresh(x) for key, x in changes.items()}):
                    found.append((fault, subject.name, " ".join(f"{changes!r:.100}".split())))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    faulthandler.cancel_dump_traceback_later()
    return found, unproved, count
