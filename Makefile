export PATH := $(CURDIR)/.venv/bin:$(PATH)
ENV := .venv/installed
# uv installs several times faster, but reads none of pip's settings. To use pip anyway: make UV=
UV ?= $(shell command -v uv)
INSTALL := $(if $(UV),$(UV) pip install --python .venv/bin/python,.venv/bin/pip install)
PYTEST := .venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadscope --no-loadscope-reorder

.PHONY: repro test test-all lint tools cuda

repro: $(ENV)  ## Run the active profile
	.venv/bin/dvc repro

test: $(ENV)  ## The quick tests, which need no optional tool
	$(PYTEST) -m 'not slow'

test-all: $(ENV)  ## The quick tests and the slow ones; with ONLY=slow, just the slow ones
	$(PYTEST) -m '$(ONLY)'

lint: $(ENV)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

cuda: $(ENV)  ## The CUDA 12 library that CTranslate2 needs on a GPU
	$(INSTALL) nvidia-cublas-cu12

tools: .venv-tools/installed  ## An S3 server and actionlint, for the tests

.venv-tools/installed: envs/tools.txt
	$(CONDA) create --yes --prefix $(CURDIR)/.venv-tools --override-channels --channel conda-forge --file $<
	touch $@

$(ENV): requirements.txt pyproject.toml
	@$(PYTHON) scripts/supported.py
	$(PYTHON) -m venv .venv
	$(INSTALL) --requirement requirements.txt
	$(INSTALL) --no-deps --editable .
	touch $@

include envs/Makefile
