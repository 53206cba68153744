"""Wrong arguments for everything that is public. `tests/test_wrong_arguments.py` runs them."""
