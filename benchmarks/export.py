"""Whether the exported eval pipeline gives pixmill's pixels in onnxruntime, on photos at their own sizes."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

import pixmill
from pixmill import transforms as T

from .report import print_header, print_row
from .targets import Verdict
from .timing import Contestant, seconds_per_image
from .workloads import STD, normalized

_MOST_LEVELS = {"bilinear": 1, "bicubic": 2}


def measure_export(photos: Sequence[Image.Image], passes: int) -> list[Verdict]:
    try:
        import onnxruntime

        pixmill.to_onnx(T.Identity(), pixmill.Spec((1, 1), np.uint8, "HW"))
    except ImportError as error:
        return [Verdict("eval in onnxruntime", "pixmill's pixels", f"needs {error.name or 'onnx'}", None)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    print_header(
        "Export",
        "One model of free height and width, in onnxruntime and against the pipeline. Times are in microseconds.",
        ["eval", "largest difference in levels", "samples that differ", "onnxruntime", "pixmill"],
    )
    arrays, level, verdicts = list(map(np.array, photos)), np.reshape(STD, (3, 1, 1)) * 255, []
    for name, most in _MOST_LEVELS.items():
        pipeline = normalized(T, T.Resize(256, name), T.CenterCrop(224))
        model = pixmill.to_onnx(pipeline, pixmill.Spec((None, None, 3), np.uint8, "HWC"))
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])

        def serve(array: np.ndarray, session: onnxruntime.InferenceSession = session) -> np.ndarray:
            return session.run(None, {"image": array})[0]

        largest = differing = 0
        for photo, array in zip(photos, arrays, strict=True):
            gap = (abs(serve(array) - pipeline(photo).numpy()) * level).round(2)
            largest, differing = max(largest, gap.max()), differing + np.count_nonzero(gap) / gap.size
        seconds = seconds_per_image({call: Contestant(call, arrays) for call in (serve, pipeline)}, passes)
        times = [f"{1e6 * each:.0f}" for each in seconds.values()]
        print_row([name, f"{largest:g}", f"{100 * differing / len(photos):.2g}%", *times])
        verdicts.append(
            Verdict(f"eval in onnxruntime, {name}", f"within {most}", f"{largest:g}", bool(largest <= most))
        )
    return verdicts
