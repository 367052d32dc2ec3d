PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install -q -c constraints.txt

.PHONY: demo test test-slow test-cluster lint extras

demo: .venv/core
	$(BIN)/routelab demo

# Kernels check no bounds, so tests run with Numba's checks on. All of them do, or each kernel would
# compile twice. The clean installs and the clusters' nodes run the kernels without.
test test-slow test-cluster: export NUMBA_BOUNDSCHECK = 1

# Tests start hundreds of processes, and each would compile the sources anew.
test test-slow test-cluster: export PYTHONDONTWRITEBYTECODE =

# Torch's threads would spin while they wait for one whose core another test has.
test-slow: export OMP_WAIT_POLICY = passive

# Three processes keep two cores busy, since many tests wait.
test: .venv/dev
	$(BIN)/pytest -q -n 3 --dist loadfile

# In the order of their names the longest file, test_as_a_stranger.py, starts first.
test-slow: .venv/extras
	$(BIN)/pytest -q -m slow -n 3 --dist loadfile --no-loadscope-reorder

# Needs root, sshd, rsync, iproute2, strace, Slurm and munge.
test-cluster: .venv/dev
	$(BIN)/pytest -q -m cluster

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

extras: .venv/extras

.venv/core: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) -e .
	touch $@

.venv/dev: .venv/core
	$(PIP) -e '.[dev]'
	touch $@

.venv/extras: .venv/dev
	$(PIP) -e '.[peers,gnn]'
	touch $@
