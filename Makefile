PYTHON ?= python3
UV := .uv/bin/uv
SYNC := $(UV) sync --locked --compile-bytecode --python $(PYTHON)

.PHONY: run test lint install install-dev

run: install
	exec .venv/bin/tiebreak serve --demo $(ARGS)

test: install-dev
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --database both $(ARGS)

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
