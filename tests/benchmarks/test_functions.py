import subprocess
import sys
from pathlib import Path


def test_the_table_lists_every_public_function():
    code = (
        "from benchmarks.functions import CALLS, unlisted; print(unlisted()); del CALLS['invert']; print(unlisted()[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True)
    assert printed.split() == ["[]", "invert"]
