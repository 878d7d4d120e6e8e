PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

# Where `make assignments` and `make grade` read and write.
SOURCE ?= assignments/source
SUBMISSIONS ?= assignments/submissions
MARKS ?= assignments/marks

BENCHMARKS := $(filter-out __init__ common peers,$(basename $(notdir $(wildcard benchmarks/*.py))))

.PHONY: book test test-slow test-site lint lab assignments grade bench clean

book: assignments
	rm -rf _build
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going

test: .venv/ready
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile -m "not slow and not site"

test-slow: .venv/ready
	$(BIN)/pytest -m slow

test-site: .venv/ready
	$(BIN)/pytest -m site

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: .venv/ready
	$(BIN)/jupyter lab chapters

assignments: .venv/ready
	$(BIN)/python -m assignments.release --source "$(SOURCE)"

grade: .venv/ready
	$(BIN)/python -m assignments.grade --source "$(SOURCE)" --submissions "$(SUBMISSIONS)" --output "$(MARKS)"

# A benchmark that needs the reference data says so and is passed over.
bench: .venv-bench/installed
	@failed=0; for name in $(BENCHMARKS); do echo; echo "## $$name"; \
		TQDM_DISABLE=1 .venv-bench/bin/python -m benchmarks.$$name || failed=1; done; exit $$failed

clean:
	rm -rf _build assignments/release

.venv/installed: requirements.txt pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	touch $@

# Numba notices a change in a loop's own file, but not in the steps that it calls from another.
.venv/ready: .venv/installed $(shell grep -rlE --include=*.py 'njit|@loop|@step' hydrolib)
	find hydrolib -name '*.nb[ic]' -delete
	touch $@

.venv-bench/installed: benchmarks/requirements.txt pyproject.toml
	test -d .venv-bench || $(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet -r benchmarks/requirements.txt -e ".[coursework]"
	touch $@
