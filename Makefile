# Each target installs what it needs into .venv. For your own photos: make demo FOLDER=path
PYTHON ?= python3
# -P keeps the working folder off sys.path, so that the source is only ever imported as `pixmill`.
RUN = .venv/bin/python -P -m

.PHONY: gpu-benchmark gpu-sanitize gpu-test long-run demo test test-long test-oldest lint generate pictures

demo: .venv/has-demo
	$(RUN) pixmill demo $(if $(FOLDER),"$(FOLDER)")

# One test takes minutes, and with worksteal the others do not queue behind it.
test: .venv/has-test
	$(RUN) pytest -n 2 --dist worksteal

# The tests that CI has no time for, such as every kernel on every instruction set.
test-long: .venv/has-long
	$(RUN) pytest -n 2 --dist worksteal -m long

# The lower bounds of pyproject.toml, from conda-forge: its torch is small, and its Python lacks some of `os` and `mmap`.
OLDEST = python=3.11 numba=0.61.0 numpy=1.24 pillow=11.0 "pytorch=2.5=cpu_generic*"
test-oldest: .venv/oldest/source
	PYTHONPATH=$< .venv/oldest/bin/python -P -m pytest -p no:cacheprovider --noconftest tests/test_smoke.py

.venv/oldest/source: Makefile
	micromamba create --yes --quiet --prefix "$(CURDIR)/.venv/oldest" --channel conda-forge $(OLDEST) pytest
	mkdir -p $@ && ln -sfn "$(CURDIR)" $@/pixmill

# Random pipelines against torchvision, with every buffer against a protected page: see docs/architecture.md.
long-run: .venv/has-test
	.venv/bin/python -P tests/long_run.py $(if $(MINUTES),--minutes $(MINUTES))

HAS_GPU = .venv/bin/python -c "import sys, torch; sys.exit(not torch.cuda.is_available())"
NO_GPU = echo "Skipped: these tests need an NVIDIA GPU, and torch finds none."

# With a GPU, the whole suite runs the cases of the simulator on it too, and those that only a GPU can.
gpu-test: .venv/has-test
	@if $(HAS_GPU); then $(MAKE) test; else $(NO_GPU); fi

# torch's allocator would hide an access beyond a tensor, so the kernels' cases run without it. Graphs and streams need it.
# Failed driver calls are not reported, as pixmill and torch check each one, and some are expected.
SANITIZER ?= compute-sanitizer
SANITIZE = $(SANITIZER) --error-exitcode 1 --target-processes all --report-api-errors no
gpu-sanitize: .venv/has-test
	@if ! $(HAS_GPU); then $(NO_GPU); \
	elif ! command -v $(SANITIZER) > /dev/null; then \
		echo "Skipped: $(SANITIZER) is not found. It comes with the CUDA toolkit; give its path as SANITIZER=path."; \
	else \
		for tool in memcheck racecheck synccheck; do \
			PYTORCH_NO_CUDA_MEMORY_CACHING=1 $(SANITIZE) --tool $$tool \
				$(RUN) pytest tests/cuda_kernels/test_parity.py::test_on_a_gpu || exit; \
		done; \
		$(SANITIZE) --tool memcheck $(RUN) pytest tests/engine/gpu/test_on_a_gpu.py tests/engine/gpu/test_cuda_tensors.py; \
	fi

gpu-benchmark: .venv/has-test
	.venv/bin/python -m benchmarks.gpu "$(or $(FOLDER),$(error Give a folder of photos: FOLDER=path))"

# mypy names a package after its folder, so it reads the source through a link called pixmill.
lint: .venv/has-dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	mkdir -p .venv/source && ln -sfn ../.. .venv/source/pixmill
	cd .venv/source && ../bin/python -m mypy --config-file pixmill/pyproject.toml -p pixmill -m pixmill.tests.typed_usage

# The API reference, and the stubs for editors. A test fails while they are out of date.
generate: .venv/has-testing
	.venv/bin/python -m generate

# The README's picture, and its chart of the figures in docs/performance.md.
pictures: .venv/has-demo
	.venv/bin/python -m generate.pictures

# Compiling every module of these packages takes minutes, and few are ever imported. Those that are get cached.
unexport PYTHONDONTWRITEBYTECODE
.venv/has-%: pyproject.toml | .venv/bin/pip
	$(RUN) pip install --no-compile --editable ".[$*]"
	touch $@

.venv/bin/pip:
	$(PYTHON) -m venv .venv
