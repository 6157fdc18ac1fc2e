PYTHON ?= python3
UV := .uv/bin/uv
SYNC := $(UV) sync --locked --compile-bytecode --python $(PYTHON)
# Tests are dealt one at a time, in the order of tests/pacing.py. The processes that they start share bytecode.
PYTEST := PYTHONDONTWRITEBYTECODE= .venv/bin/pytest --numprocesses auto --maxprocesses 4 --maxschedchunk 1

.PHONY: run test quick lint install install-dev

run: install
	exec .venv/bin/tiebreak serve --demo $(ARGS)

test: install-dev
	$(PYTEST) --database both $(ARGS)

quick: install-dev
	$(PYTEST) -m "not slow" $(ARGS)

lint: install-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

install: $(UV)
	$(SYNC) --no-dev --inexact

install-dev: $(UV)
	$(SYNC) --all-extras

# uv gets an environment of its own, so that nothing but Python has to be installed first.
$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet --disable-pip-version-check uv
