"""Planned depth to space and back, beside a plain copy and onnxruntime: `python -m benchmarks.blocks`."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnx.parser
import onnxruntime
import torch

import pixmill
from pixmill import transforms as T

from .report import print_header, print_row
from .timing import Contestant, seconds_per_image

CHANNELS, HEIGHT, WIDTH = 3, 1080, 1920
MOST_COPIES, LEAST_SPEEDUP = 1.5, 10
CALLS, PASSES = 3, 25


def _session(node: str, dtype: str, given: np.ndarray) -> Callable[[Any], Any]:
    """onnxruntime on one thread, writing into memory that is bound beforehand, as the plan does."""
    graph = f"g ({dtype}[n, c, h, w] x) => ({dtype}[n, d, i, j] y) {{ y = {node}(x) }}"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> {graph}')
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    binding, out = session.io_binding(), session.run(None, {"x": given})[0]
    binding.bind_cpu_input("x", given)
    binding.bind_ortvalue_output("y", onnxruntime.OrtValue.ortvalue_from_numpy(out))
    return lambda _, kept=(given, out): session.run_with_iobinding(binding)


def _onnxruntime(node: str, given: np.ndarray) -> tuple[Callable[[Any], Any], str]:
    try:
        return _session(node, "uint8", given), ""
    except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
        return _session(node, "float", given.astype(np.float32)), " (float32: it has no uint8)"


def _row(kind: Any, block: int, mode: str, layout: str) -> list[str]:
    sizes = {"N": 1, "C": CHANNELS, "H": HEIGHT, "W": WIDTH}
    if kind is T.DepthToSpace:
        sizes |= {"C": CHANNELS * block**2, "H": HEIGHT // block, "W": WIDTH // block}
    given = np.random.default_rng(0).integers(0, 256, [sizes[letter] for letter in layout], np.uint8)
    planned = pixmill.plan(kind(block, mode), pixmill.Spec(given.shape, np.uint8, layout))
    out = np.empty(planned.output_spec.shape, np.uint8)
    ours = partial(planned.submit, out=out)

    def beside(peer: Callable[[Any], Any]) -> list[float]:
        """Each peer has a race of its own: onnxruntime empties the caches, which would cost only whoever runs next."""
        calls = dict(enumerate(Contestant(call, [given] * CALLS) for call in (ours, peer)))
        return list(seconds_per_image(calls, PASSES).values())

    (seconds, copying), speedup, note = beside(partial(np.copyto, out.reshape(given.shape))), 0.0, ""
    if layout == "NCHW" and (kind is T.DepthToSpace or mode == "DCR"):  # all that onnxruntime has
        attributes = f', mode="{mode}"' if kind is T.DepthToSpace else ""
        session, note = _onnxruntime(f"{kind.__name__}<blocksize={block}{attributes}>", given)
        own, theirs = beside(session)
        speedup = theirs / own
    copies = seconds / copying
    return [
        f"{kind.__name__}({block}, {mode}), {layout}",
        f"{seconds * 1e6:.0f}",
        f"{copies:.2f}x {'met' if copies <= MOST_COPIES else 'MISSED'}",
        f"{speedup:.1f}x {'met' if speedup >= LEAST_SPEEDUP else 'MISSED'}{note}" if speedup else "",
    ]


def main() -> None:
    torch.set_num_threads(1)
    print_header(
        "Depth to space and back",
        f"Planned, uint8, with a wide image of {CHANNELS} x {HEIGHT} x {WIDTH}, on one thread.",
        [
            "work",
            "microseconds",
            f"time over a copy (at most {MOST_COPIES}x)",
            f"speed over onnxruntime (at least {LEAST_SPEEDUP}x)",
        ],
    )
    for layout, *work in itertools.product(
        ("NCHW", "NHWC"), (T.DepthToSpace, T.SpaceToDepth), (2, 3, 4), ("DCR", "CRD")
    ):
        print_row(_row(*work, layout))


if __name__ == "__main__":
    main()
