PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-oldest benchmark

demo: .venv/installed
	$(BIN)/spanex evaluate --model cross-encoder/nli-MiniLM2-L6-H768 --data sample --out results

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/pytest -n 2

test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest -n 2 $(ARGS)

benchmark: .venv/installed
	$(BIN)/python benchmarks/scoring.py $(ARGS)

# pip would compile every file, on one core. Some are meant for a newer Python, and fail.
INSTALL := -m pip install --quiet --no-compile
COMPILE := -m compileall -qq -j 0 -x /tests/

# torch goes first, so that no other package picks a different build of it.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --constraint constraints.txt torch==2.13.0
	$(BIN)/python $(INSTALL) --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python $(COMPILE) .venv/lib || true
	touch $@

.venv-oldest/installed: pyproject.toml constraints-oldest.txt
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/python $(INSTALL) --constraint constraints-oldest.txt --editable ".[dev]"
	.venv-oldest/bin/python $(COMPILE) .venv-oldest/lib || true
	touch $@
