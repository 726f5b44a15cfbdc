# `make demo` and `make test` each make their own environment, in .venv. They need Python 3.11 or newer and Java 17.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Only the test of the sentence-transformers encoder needs torch. To skip a CUDA build, name a CPU one here.
TORCH ?= torch==2.13.0
# To test another release, in an environment of its own: make test VENV=.venv-4.0 PYSPARK='pyspark==4.0.*'
PYSPARK ?= pyspark

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/mtls demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest $(TESTS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "mtls-spark needs Python 3.11 or newer. Name one: make demo PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/pip install --quiet '$(TORCH)'
	$(BIN)/pip install --quiet --editable '.[dev]' '$(PYSPARK)'
	@touch $@ $(VENV)/.installed
