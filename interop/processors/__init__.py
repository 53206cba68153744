"""Hugging Face's image processors. Their classes are known by name, so transformers is never imported."""

from . import fixed_size, padded, patched, tiled, videos  # noqa: F401  (they register their families)
