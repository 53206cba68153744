"""Running primitives on a GPU: their launches, and the memory and streams that torch lends them.

A program traces this same lowering (`engine/program/gpu_writing.py`), and appends each image's passes and parameters to
a workspace that the whole batch shares. Python then gathers the passes into launches with NumPy. Tables that depend on
open numbers, such as a resize's weights, are in a hash table that the program reads itself, and that Python fills on a
miss.
"""
