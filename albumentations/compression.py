"""Compression artefacts."""

from typing import Any

from ..functional.compression import compressed_as_bgr
from ..pipeline.sample import Params
from .arguments import between, choice, pair, whole
from .base import ImageOnlyTransform


class ImageCompression(ImageOnlyTransform):
    """Compress as "jpeg" or "webp", at a quality drawn from `quality_range`, and decompress.

    As in albumentations, the codec takes the first three channels for blue, green and red.

    >>> A.ImageCompression(quality_range=(1, 1), p=1)(image=np.full((8, 8), 100, np.uint8))["image"][0, 0].item()
    96
    """

    _in_python = "it compresses the whole image at once"

    def __init__(
        self, compression_type: str = "jpeg", quality_range: tuple[int, int] = (99, 100), p: float = 0.5
    ) -> None:
        super().__init__(p)
        self.compression_type = choice("compression_type", compression_type, ("jpeg", "webp"))
        self.quality_range = whole("quality_range", pair("quality_range", quality_range, 1, 100))

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {"quality": between(*self.quality_range)}

    def _change(self, inpt: Any, params: Params) -> Any:
        return compressed_as_bgr(inpt, self.compression_type, params["quality"])
