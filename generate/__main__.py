import argparse
import sys

from .files import ROOT, generated_files

parser = argparse.ArgumentParser(prog="python -m generate")
parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
check = parser.parse_args().check

for name, text in generated_files().items():
    path = ROOT / name
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        if check:
            sys.exit(f"{name} is out of date: run `make generate`")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
        print(f"Wrote {name}")
