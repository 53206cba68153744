"""Runs the Python blocks of a Markdown page. As a script it needs no package, and gives the blocks no names."""

import doctest
import re
import sys
import types
from pathlib import Path


def run_blocks(page, names):
    """They run in order and share their names. One with prompts is checked against its output."""
    module = types.ModuleType("__main__")  # a real one, so that what the page defines can be pickled
    vars(module).update(names)
    usual, sys.modules["__main__"] = sys.modules["__main__"], module
    try:
        return _run_blocks(page, vars(module))
    finally:
        sys.modules["__main__"] = usual


def _run_blocks(page, names):
    text = page.read_text(encoding="utf-8")
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    for block in blocks:
        code, line = block[1], text.count("\n", 0, block.start(1))
        if ">>> " in code:
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), line)
            test.globs = names
            assert doctest.DocTestRunner(verbose=False).run(test, clear_globs=False).failed == 0
        else:
            exec(compile("\n" * line + code, page, "exec"), names)
    return len(blocks)


if __name__ == "__main__":
    print(run_blocks(Path(sys.argv[1]), {}))
