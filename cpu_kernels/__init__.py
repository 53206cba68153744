"""The primitives as compiled loops over raw memory. Nothing here checks its arguments."""
