"""Checking cases in a child process, so that memory stays bounded and a crash leaves its case behind."""

import collections
import faulthandler
import json
import os
import pickle
import pprint
import resource
import sys
import time
import traceback

import hypothesis
import torch

from support.guards import Guards

from .cases import cases
from .oracle import check_against_torchvision
from .outcomes import COUNTS
from .unfused import TooLarge, check_against_unfused

_SECONDS_FOR_A_CASE = 600  # it may have to compile many kernels


class _TimeIsUp(BaseException):
    pass


def check(case, guards):
    COUNTS["cases"] += 1
    try:
        with guards.around(case.side):
            check_against_unfused(case)
            check_against_torchvision(case)
    except TooLarge:
        COUNTS["left out: too large"] += 1


def _search(seed, count, deadline, path):
    guards, failed = Guards(), []

    def test(case):
        if time.monotonic() > deadline and not failed:
            raise _TimeIsUp
        path.write_bytes(pickle.dumps(case))
        faulthandler.dump_traceback_later(_SECONDS_FOR_A_CASE, exit=True, file=sys.__stderr__)
        try:
            check(case, guards)
        except Exception:
            failed[:] = [case]
            raise

    settings = hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    try:
        hypothesis.seed(seed)(settings(hypothesis.given(cases)(test)))()
    except _TimeIsUp:
        pass
    finally:
        for case in failed:
            path.write_bytes(pickle.dumps(case))
        COUNTS["guarded buffers"] = guards.buffers + guards.scratch_blocks


def in_child(work):
    """The exit status, which is minus the signal after a crash, and what the child counted."""
    reading, writing = os.pipe()
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        status = 1
        try:
            faulthandler.enable(sys.__stderr__)
            torch.set_num_threads(1)
            work()
            status = 0
        except Exception:
            traceback.print_exc()
        finally:
            os.write(writing, json.dumps(COUNTS).encode())
            sys.stderr.flush()
            os._exit(status)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        counts = collections.Counter(json.loads(pipe.read() or "{}"))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), counts


def burst(seed, count, deadline, folder):
    """What was counted, and the file with the failing case, if there is one."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"seed-{seed}.pickle"
    status, counts = in_child(lambda: _search(seed, count, deadline, path))
    if status == 0:
        path.unlink(missing_ok=True)
        return counts, None
    if path.exists():
        text = pprint.pformat(pickle.loads(path.read_bytes()), width=120)
        path.with_suffix(".txt").write_text(f"exit status {status}\n{text}\n")
    return counts, path


def replay(path):
    return in_child(lambda: check(pickle.loads(path.read_bytes()), Guards()))[0]


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // (1024**2 if sys.platform == "darwin" else 1024)
