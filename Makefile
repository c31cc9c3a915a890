PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: run test lint setup

run: setup
	$(BIN)/rollmill run

test: setup
	$(BIN)/pytest -n 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(UV)
	$(UV) sync --quiet --locked --inexact --python $(PYTHON)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check uv
