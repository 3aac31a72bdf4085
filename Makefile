PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-oldest benchmark

demo: .venv/installed
	$(BIN)/spanex evaluate --model cross-encoder/nli-MiniLM2-L6-H768 --data sample --out results

test: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/pytest -n 2

test-oldest: .venv-oldest/installed
	.venv-oldest/bin/pytest -n 2 $(ARGS)

benchmark: .venv/tools
	$(BIN)/python benchmarks/scoring.py $(ARGS)

# pip brings torch, since it knows which build this machine is set up for. uv brings the rest, several times as fast.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt torch==2.13.0 uv
	$(call install,.venv,constraints.txt,.)
	touch $@

.venv/tools: .venv/installed
	$(call install,.venv,constraints.txt,.[dev])
	$(call compile,.venv)
	touch $@

.venv-oldest/installed: pyproject.toml constraints-oldest.txt | .venv/installed
	$(PYTHON) -m venv .venv-oldest
	$(call install,.venv-oldest,constraints-oldest.txt,.[dev])
	$(call compile,.venv-oldest)
	touch $@

install = $(BIN)/uv pip install --quiet --python $(1) --constraint $(2) --editable "$(3)"

# The tests start Python many times. Some libraries' files are meant for a newer Python, and fail.
compile = $(1)/bin/python -m compileall -qq -j 0 -x /tests/ $(1)/lib || true
