# Each target makes its own environment, in .venv. They need Python 3.11 or newer, and the tests Java 17 too.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Only `make test-torch` installs torch. To skip a CUDA build, name a CPU one here.
TORCH ?= torch==2.13.0
# To test another release, in an environment of its own:
#   make test test-slow VENV=.venv-3.5 PYSPARK='pyspark==3.5.*'
PYSPARK ?=
# Every machine gets the versions of constraints.txt, unless it asks for another Spark.
VERSIONS = $(if $(PYSPARK),'$(PYSPARK)',--constraint constraints.txt)
# Test processes. The tests that need Spark all go to one of them, and share its JVM.
JOBS ?= 2

.PHONY: demo test test-slow test-quality test-lowest test-torch test-cluster lint lock

demo: $(VENV)/.installed
	$(BIN)/mtls demo

# What is quick: all but the long tests of whole nights, of crashes, in a browser and on Spark.
QUICK = not slow and (not spark or oldest_spark)
PYTEST = pytest -n $(JOBS) --dist loadgroup --no-loadscope-reorder $(TESTS)
test test-slow test-lowest: export OMP_NUM_THREADS = 1
test test-slow test-lowest: export OPENBLAS_NUM_THREADS = 1

test: $(VENV)/.installed-dev
	$(BIN)/$(PYTEST) -m 'not torch and not quality and $(QUICK)'

test-slow: $(VENV)/.installed-dev
	$(BIN)/$(PYTEST) -m 'not torch and not quality and not ($(QUICK))'

# The quick tests, and Spark's engine, with the oldest release of each dependency that pyproject.toml allows.
test-lowest: $(VENV)/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)-lowest
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest-direct pyproject.toml >$(VENV)-lowest/lowest.txt
	$(BIN)/uv pip install --quiet --python $(VENV)-lowest --compile-bytecode -c $(VENV)-lowest/lowest.txt --editable '.[test]'
	$(VENV)-lowest/bin/$(PYTEST) -m 'not torch and not quality and ($(QUICK) or oldest_spark)'

# Scores slices of real crawls. It skips where the data is absent: docs/figures.md says where that lies.
test-quality: $(VENV)/.installed-dev
	$(BIN)/pytest -m quality -rs $(TESTS)

# In an environment of its own, so that all the other tests are shown to need no torch.
test-torch: $(VENV)/.installed-dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(VENV)-torch
	$(BIN)/uv pip install --quiet --python $(VENV)-torch $(VERSIONS) '$(TORCH)' --editable '.[test,transformers]'
	$(VENV)-torch/bin/python -c 'import sentence_transformers'
	$(VENV)-torch/bin/pytest -m torch $(TESTS)

# Starts real servers on loopback. docs/cluster.md says what it needs and fetches.
test-cluster: $(VENV)/.installed-dev
	$(BIN)/python -m tests.cluster $(TESTS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run this after a change of pyproject.toml. UPGRADE=--upgrade moves every version to its newest.
lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate $(UPGRADE) \
		pyproject.toml --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "mtls-spark needs Python 3.11 or newer. Name one: make demo PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml setup.py constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV), which takes a minute or two."
	$(BIN)/pip install --quiet --editable . $(VERSIONS)
	@touch $@

$(VENV)/.installed-dev: pyproject.toml setup.py constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet uv --constraint constraints.txt
	$(BIN)/uv pip install --quiet --python $(VENV) --compile-bytecode --editable '.[dev]' $(VERSIONS)
	@touch $@ $(VENV)/.installed
