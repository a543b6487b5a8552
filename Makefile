PYTHON ?= python3
# The tests of one file share their servers, so they go to the same process.
PYTEST = .venv-test/bin/python -m pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile
# These have no wheel for some platforms.
SELDOM_BUILT = faust-streaming pycld2

.PHONY: demo quick test bounds lint benchmark constraints

demo: .venv-demo/ready
	@.venv-demo/bin/siftline demo

quick: .venv-test/compiled
	$(PYTEST) -m 'not slow'

test: .venv-test/compiled
	$(PYTEST)

# The kernels that read bytes, with every index checked. They are compiled anew for this.
bounds: .venv-test/ready
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.venv-test/checked-kernels .venv-test/bin/python -m pytest \
		-q -m 'not slow' tests/stages tests/test_jit.py tests/test_identity.py tests/test_word_cache.py \
		tests/files/test_mailboxes.py tests/state/test_ledger.py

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

# Else each test process would compile the same kernels.
.venv-test/compiled: .venv-test/ready
	@echo "Compiling the kernels ..."
	@.venv-test/bin/python -c 'import siftline.model.warm_up as w; w.prime(w.Config())'
	@touch $@

.venv-%/ready: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Siftline needs Python 3.11 or newer: make PYTHON=python3.11")'
	@echo "Installing into $(@D) ..."
	@$(PYTHON) -m venv $(@D)
	@command -v c++ >/dev/null || $(@D)/bin/python -m pip install --quiet --only-binary :all: \
		--constraint constraints.txt $(SELDOM_BUILT) 2>/dev/null \
		|| { echo "Some of $(SELDOM_BUILT) must be built here: install a C++ compiler, such as g++."; exit 1; }
	@$(@D)/bin/python -m pip install --quiet --constraint constraints.txt --editable '.$(EXTRAS)'
	@touch $@
