"""The code for 64-bit Arm, from any host: read, and where QEMU and a cross compiler are installed, run."""

import os
import shutil
import subprocess
import sys

import pytest

BUILD = """
import gc
import sys
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np
import torch

from pixmill import functional as F
from pixmill.core.addresses import Constants
from pixmill.cpu_kernels import stage, taps, warp_positions
from pixmill.cpu_kernels.toolchain import compiler, instructions
from pixmill.engine.border import tag
from pixmill.engine.evaluation import lower_chain, lower_write, room_for

folder = Path(sys.argv[1])
pixels = np.random.default_rng(0).integers(0, 256, (150, 410, 3), dtype=np.uint8)
image = F.rotate(tag(pixels), 10, "bilinear")
image = F.adjust_gamma(F.resize(F.resize(image, [90, 70], "bicubic"), [61, 50]), 0.6)
image = F.resize(F.horizontal_flip(image), [70, 99], "nearest")
image = F.resize(F.resize(F.to_dtype(image, torch.float32, scale=True), [50, 120], "bicubic"), [12, 30])
out = room_for(image.pixels, image.container)
stages = []
region, source = lower_write(image.pixels, out, stages)
lower_chain(source, region, stages)
packed = stage.job(stages[::-1])
stage.run(packed, 0, out.height)
(folder / "expected").write_bytes(out.value.tobytes())

# The same program as C data, with this process's addresses replaced by names.
kernels = [stage.drive, taps.compute_taps, warp_positions.locate, *(each.kernel for each in stage.STAGE_KERNELS)]
loaded = {address: (kernel, statics) for kernel in kernels for statics, address in kernel.loaded.items()}
names = {address: f"pixmill_{kernel.name(statics)}" for address, (kernel, statics) in loaded.items()}
lines = ["#include <stdio.h>", "#include <stdlib.h>", *(f"long {name}();" for name in names.values())]
names |= dict(zip(stage.ALLOCATOR, ("calloc", "malloc", "free")))
arrays = [pixels, np.zeros_like(out.value), *(each.values for each in gc.get_objects() if type(each) is Constants)]
for i, array in enumerate(arrays):
    names[out.origin if i == 1 else array.ctypes.data] = f"data{i}"
    lines.append(f"unsigned char data{i}[] = {{{','.join(map(str, array.tobytes()))}}};")
words = (f"(long){names[word]}" if word in names else f"{word}UL" for word in np.frombuffer(packed, np.uint64).tolist())
lines.append(f"long program[] = {{{','.join(words)}}};")
lines.append(f"int main() {{ pixmill_drive(program, 0L, {out.height}L); fwrite(data1, 1, sizeof data1, stdout); }}")
(folder / "main.c").write_text("\\n".join(lines))

llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()
instructions._ARM = True
compiler._lowered.cache_clear()
machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine(reloc="pic", codemodel="small")
for kernel, statics in loaded.values():
    module = kernel.build(statics, machine)
    (folder / f"{kernel.function.__name__}.s").write_text(machine.emit_assembly(module.clone()))
    (folder / f"{kernel.name(statics)}.o").write_bytes(machine.emit_object(module))
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    environment = {**os.environ, "PIXMILL_INSTRUCTION_SET": "portable"}
    subprocess.run([sys.executable, "-P", "-c", BUILD, folder], check=True, env=environment)
    return folder


@pytest.mark.long
def test_arm_code(built):
    resample = (built / "resample_bytes.s").read_text()
    assert all(f"\t{name}\t" in resample for name in ("tbl", "smull", "addp"))
    assert "}[15]" not in resample  # a vector put together a byte at a time
    assert "\tld3\t" in (built / "read.s").read_text()
    if not (shutil.which("aarch64-linux-gnu-gcc") and shutil.which("qemu-aarch64")):
        pytest.skip("the assembly is right; running it needs aarch64-linux-gnu-gcc and qemu-aarch64")
    sources = [built / "main.c", *built.glob("*.o")]
    subprocess.run(["aarch64-linux-gnu-gcc", "-static", "-std=c17", *sources, "-lm", "-o", built / "main"], check=True)
    result = subprocess.run(["qemu-aarch64", built / "main"], check=True, capture_output=True)
    assert result.stdout == (built / "expected").read_bytes()
