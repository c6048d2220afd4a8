PYTHON ?= python3
# Without an installed uv, one is installed into .uv.
UV := $(or $(shell command -v uv),.uv/bin/uv)
# --inexact keeps the packages that come from conda-forge.
SYNC := $(UV) sync --quiet --locked --inexact
BIN := .venv/bin
# The tests start hundreds of interpreters, each of which would otherwise compile PyTorch and spaCy again.
unexport PYTHONDONTWRITEBYTECODE
# In CI, the property tests of Rust are repeatable, like those of Python.
ifdef CI
export PROPTEST_RNG_SEED := 0
# Builds start from scratch, where debug information and incremental state only cost time.
export CARGO_PROFILE_DEV_DEBUG := 0
export CARGO_INCREMENTAL := 0
endif
export VIRTUAL_ENV := $(CURDIR)/.venv
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint docs screenshots installs bench models format environment

demo: | $(UV)
	$(SYNC) --no-dev --extra demo
	$(BIN)/compsem demo

test: lint docs
	scripts/install_browser.sh
	cargo test --locked -p compsem-core
	COMPSEM_SIMD=off cargo test --locked -p compsem-core --quiet
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: environment
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml compsem._core
	$(BIN)/lint-imports

# Builds the manual into site/. A broken link is an error.
docs: environment
	$(BIN)/zensical build --clean --strict

# For example: make screenshots ONLY="comparison-page rst-page"
screenshots: environment
	scripts/install_browser.sh
	$(BIN)/python scripts/write_screenshots.py $(ONLY)

# Installs the wheel with each extra alone, and on the newest Python.
installs: environment
	UV=$(abspath $(UV)) $(BIN)/python scripts/check_installs.py $(ONLY)

# For example: make bench ONLY="vocabulary svd"
bench: environment
	$(SYNC) --extra all --group bench
	$(BIN)/python benches/run.py $(ONLY)

# Rebuilds the shipped discourse models from the public data.
models: environment
	$(BIN)/python models/build.py $(ONLY)

format: environment
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	cargo fmt
	$(BIN)/python scripts/write_licenses.py
	$(BIN)/python scripts/write_reference.py

environment: | $(UV)
	$(SYNC) --extra all
	scripts/install_conda_packages.sh $(BIN)/python

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv
