"""Running code in a new interpreter."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

_QUICK_EXIT = "__import__('atexit').register(__import__('gc').freeze)\n"
"""Looking for cycles among torch's objects would add a second to each process as it ends."""


def run_python(code, *arguments, **environment):
    """What `code` prints. It can import `support`. A variable given as None is unset."""
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1])]))
    variables = {**os.environ, "PYTHONPATH": path, **environment}
    result = subprocess.run(
        [sys.executable, "-P", "-X", "faulthandler", "-c", _QUICK_EXIT + textwrap.dedent(code), *map(str, arguments)],
        env={name: str(value) for name, value in variables.items() if value is not None},
        capture_output=True,
        text=True,
        timeout=1800,
    )
    assert result.returncode == 0, f"exit status {result.returncode}\n{result.stdout[-500:]}\n{result.stderr[-4000:]}"
    return result.stdout
