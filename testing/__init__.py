"""Hypothesis strategies and checks for code that transforms images. It needs the extra `pixmill[testing]`."""

try:
    import hypothesis  # noqa: F401
except ImportError as error:
    raise ImportError("pixmill.testing needs hypothesis: pip install 'pixmill[testing]'") from error

from .comparison import assert_images_close
from .image_strategies import images
from .operator_check import check_operator
from .pipeline_strategies import pipelines
from .sample_strategies import samples

__all__ = ["assert_images_close", "check_operator", "images", "pipelines", "samples"]
