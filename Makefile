PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# The test tools are compiled on first use, which saves minutes only if the result is kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-large lint constraints

demo: $(VENV)/.product
	$(BIN)/ragward demo

test: $(VENV)/.development
	$(BIN)/ragward models pull
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-large: $(VENV)/.development
	$(BIN)/pytest -m large --timeout 1800

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry src

# Pin what is installed now, by name and version only.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Ragward needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Ragward into $(VENV)"
	$(PIP) --editable .
	@touch $@

$(VENV)/.development: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Ragward and its test tools into $(VENV)"
	$(PIP) --no-compile --editable '.[dev]'
	@touch $@ $(VENV)/.product
