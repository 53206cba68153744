"""Hugging Face's image processors. Their classes are known by name, so transformers is never imported.

`accelerate` copies a processor into a subclass of the same name that replaces `preprocess`. For each set of attributes
and arguments, the original works out its options once, and a `Conversion` states the same work with our functions. A
family is a subclass that varies a method or two, and asks the original for sizes. `checking.py` compares the two on
probes, and learns from the original's result which entries are lists or arrays. Whatever raises `Unsupported` or an
error of bad input sends the call to the original.
"""

from . import fixed_size, padded, patched, tiled, videos  # noqa: F401  (they register their families)
