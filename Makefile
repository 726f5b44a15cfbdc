# Each target makes its own environment, in .venv. They need Python 3.11 or newer, and the tests Java 17 too.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Only `make test-torch` installs torch. To skip a CUDA build, name a CPU one here.
TORCH ?= torch==2.13.0
# To test another release, in an environment of its own: make test VENV=.venv-3.5 PYSPARK='pyspark==3.5.*'
PYSPARK ?= pyspark
# Test processes. The tests that need Spark all go to one of them, and share its JVM.
JOBS ?= 2

.PHONY: demo test test-torch test-cluster lint

demo: $(VENV)/.installed
	$(BIN)/mtls demo

test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest -m 'not torch' -n $(JOBS) --dist loadgroup --no-loadscope-reorder $(TESTS)

test-torch: $(VENV)/.installed-torch
	$(BIN)/python -c 'import sentence_transformers'
	$(BIN)/pytest -m torch $(TESTS)

# Starts real servers on loopback. docs/cluster.md says what it needs and fetches.
test-cluster: $(VENV)/.installed-dev
	$(BIN)/python -m tests.cluster $(TESTS)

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
	$(BIN)/pip install --quiet --editable . '$(PYSPARK)'
	@touch $@

$(VENV)/.installed-dev: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]' '$(PYSPARK)'
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-torch: $(VENV)/.installed-dev
	$(BIN)/pip install --quiet --no-compile '$(TORCH)' --editable '.[transformers]'
	@touch $@
