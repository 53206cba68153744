# Each target installs what it needs into .venv. For your own photos: make demo FOLDER=path
PYTHON ?= python3
# -P keeps the working folder off sys.path, so that the source is only ever imported as `pixmill`.
RUN = .venv/bin/python -P -m

.PHONY: demo test lint

demo: .venv/has-demo
	$(RUN) pixmill demo $(if $(FOLDER),"$(FOLDER)")

# One test takes minutes, and with worksteal the others do not queue behind it.
test: .venv/has-test
	$(RUN) pytest -n 2 --dist worksteal

# mypy names a package after its folder, so it reads the source through a link called pixmill.
lint: .venv/has-dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	mkdir -p .venv/source && ln -sfn ../.. .venv/source/pixmill
	cd .venv/source && ../bin/python -m mypy --config-file pixmill/pyproject.toml -p pixmill

.venv/has-%: pyproject.toml | .venv/bin/pip
	$(RUN) pip install --editable ".[$*]"
	touch $@

.venv/bin/pip:
	$(PYTHON) -m venv .venv
