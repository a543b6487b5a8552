PYTHON ?= python3

.PHONY: demo test lint benchmark constraints

demo: .venv-demo/ready
	@.venv-demo/bin/siftline demo

test: .venv-test/ready
	.venv-test/bin/python -m pytest

lint: .venv-test/ready
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports --no-logo

benchmark: .venv-benchmark/ready
	.venv-benchmark/bin/python benchmarks/speed.py

# Needs uv.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet \
		--no-header --no-annotate --no-emit-package siftline --output-file constraints.txt

.venv-test/ready: EXTRAS = [test,lint]
.venv-benchmark/ready: EXTRAS = [benchmark]

.venv-%/ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Siftline needs Python 3.11 or newer: make PYTHON=python3.11")'
	@echo "Installing into $(@D) ..."
	@$(PYTHON) -m venv $(@D)
	@$(@D)/bin/python -m pip install --quiet --constraint constraints.txt --editable '.$(EXTRAS)'
	@touch $@
