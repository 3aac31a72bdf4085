PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet

# uv compiles nothing, so Python must be free to keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-oldest benchmark

# One task keeps it within four minutes on two slow cores, set-up included.
demo: .venv/installed
	$(BIN)/spanex evaluate --model cross-encoder/nli-MiniLM2-L6-H768 --data sample --task snli --out results

test: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-slow: .venv/tools
	$(BIN)/pytest -n 2 --dist worksteal -m slow

test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest -n 2 --dist worksteal $(ARGS)

benchmark: .venv/tools
	$(BIN)/python benchmarks/scoring.py $(ARGS)

# torch goes first and through pip, whose settings choose its build. uv is several times as fast for the rest.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt torch==2.13.0 uv
	$(INSTALL) --python .venv --constraint constraints.txt --editable .
	touch $@

.venv/tools: .venv/installed
	$(INSTALL) --python .venv --constraint constraints.txt --editable ".[dev]"
	touch $@

.venv-oldest/installed: pyproject.toml constraints-oldest.txt | .venv/installed
	$(PYTHON) -m venv .venv-oldest
	$(INSTALL) --python .venv-oldest --constraint constraints-oldest.txt --editable ".[dev]"
	touch $@
