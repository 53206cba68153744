"""Converting whole datasets and DataLoaders.

A dataset gets a subclass whose `__getitems__` writes each result into the batch, as `Collate` does. Its samples are of
a tuple class that is registered with torch's default collate, which then takes the batch as it is. A library's method
that calls `Image.open` itself runs as a copy with other globals, so nothing is patched.
"""
