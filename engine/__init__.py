"""Primitives, the tagged array that carries them, and how a chain of them becomes one compiled call."""
