"""Compiles the kernels that a wheel holds: those of JPEG files and of the usual pipelines on uint8 images.

They are for PIXMILL_INSTRUCTION_SET if it is set, and else for each vector instruction set that this processor has.
"""

import os
import subprocess
import sys
import types
from pathlib import Path


def usual_kernels():
    """Each kernel with its static arguments. tests/test_packaging.py names any that is missing."""
    from pixmill.cpu_kernels import (
        blur,
        colour,
        combine,
        direct,
        interpreter,
        many,
        normals,
        resample_bytes,
        scaled_pixels,
        sharpen,
        stage,
        statistics,
        strided,
        taps,
        tone,
        transpose,
        warp,
        warp_cubic,
        warp_in_place,
        warp_positions,
        window,
    )
    from pixmill.cpu_kernels.jpeg import colour as jpeg_colour
    from pixmill.cpu_kernels.jpeg import scan, steps
    from pixmill.cpu_kernels.target import LANES, REGISTER
    from pixmill.cpu_kernels.toolchain.instructions import LOOKS_UP_QUICKLY

    plain = [stage.drive, many.drive_many, interpreter.interpret, direct.move_rows, strided.write_scaled]
    plain += [resample_bytes.resample_bytes, taps.compute_taps, scan.decode_scan, steps.run_lanes, jpeg_colour.to_rgb]
    plain += [statistics.measure_histogram, colour.grey_levels, colour.saturate_levels, colour.turn_hue_levels]
    plain += [normals.make_normals, scaled_pixels.write_scaled_pixels]
    yield from ((kernel, ()) for kernel in plain)
    for bits, size in ("uint8", 1), ("uint32", 4):
        yield from ((kernel, (bits, REGISTER // size, size)) for kernel in (strided.read, strided.write))
        yield window.window, (bits, REGISTER // size)
    yield combine.paste, ("uint32", LANES)
    yield from ((kernel, ("uint8",)) for kernel in (transpose.transpose, window.pick_channels, window.nearest))
    for kernel in warp.warp_bytes, warp_in_place.warp_in_place, warp_cubic.warp_cubic_bytes:
        yield kernel, ("uint8", "int32")
    yield warp.warp_nearest, ("uint8", "uint8")
    yield warp_positions.locate, ("float32", "float32")
    yield tone.tone_levels, ("float32", LANES, 1)
    if not LOOKS_UP_QUICKLY:
        yield tone.blend_levels, ("float32", LANES, 1)
    yield tone.tone_bits, ("uint8", REGISTER)
    for kernel in statistics.measure_mean, statistics.measure_range:
        yield kernel, ("uint8", "float32", 2 * LANES, REGISTER)
    yield sharpen.sharpen, ("uint8", "int16", "float32", 1)
    yield blur.blur, ("uint8", REGISTER, "uint16", 2, 2 * REGISTER)


def main():
    # The package without its __init__.py, which imports torch.
    sys.modules["pixmill"] = types.ModuleType("pixmill")
    sys.modules["pixmill"].__path__ = [str(Path(__file__).parents[1])]
    from pixmill.cpu_kernels import target
    from pixmill.cpu_kernels.toolchain import cache

    if os.environ.get("PIXMILL_INSTRUCTION_SET"):
        cache.SHIPPED.mkdir(parents=True, exist_ok=True)
        for each, statics in usual_kernels():
            kernel = getattr(each, "kernel", each)
            cache.write(cache.SHIPPED / f"{kernel.file(statics)}.bin", kernel.code(statics))
        return 0
    sets = target.AVAILABLE[:-1] or target.AVAILABLE  # the last is the portable one
    runs = [subprocess.Popen([sys.executable, __file__], env=os.environ | {"PIXMILL_INSTRUCTION_SET": x}) for x in sets]
    return any([run.wait() for run in runs])  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
