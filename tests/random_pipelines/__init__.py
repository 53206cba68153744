"""Random pipelines against torchvision and against our own unfused steps. `tests/long_run.py` drives this."""
