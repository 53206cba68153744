import re
import subprocess
import sys
from pathlib import Path

from PIL import Image


def test_prints_the_chosen_rows_and_their_targets(tmp_path):
    for width in (60, 90):
        Image.effect_noise((width, 70), 50).save(tmp_path / f"{width}.jpg")
    rows = ["train", "eval", "small", "resize*", "timm-eval"]
    command = [sys.executable, "-m", "benchmarks", tmp_path, "--passes", "1", "--rows", *rows]
    report = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)

    for row in ("train", "eval", "small", "resize-bilinear", "resize-bicubic"):
        assert re.search(rf"^\| {row}( \| [\d.]+){{7}}", report, re.MULTILINE)
    assert re.search(r"\| train, PIL in \| 10x torchvision on PIL \| [\d.]+x \| (met|\*\*missed\*\*) \|", report)
    assert re.search(r"\| timm-eval, PIL in \| 5x timm \| [\d.]+x \|", report)
    assert "12mp" not in report
