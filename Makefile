SUITE ?= starter
PYTHON ?= python3
PYTHONS ?= 3.11 3.12 3.13
SPEED ?= starter compare regress tables gate forecast survival uplift recommend search anomaly cluster overhead pmlb_all compare_peers pmlb6
BIN := .venv/bin
# uv installs from the lock file. It lives in .venv, so the machine needs only Python and make.
SYNC := $(BIN)/uv sync --quiet --locked --inexact --compile-bytecode --python $(BIN)/python

ifneq ($(wildcard ../shared/data),)
export HARNESS_DATA_MIRROR ?= $(abspath ../shared/data)
endif

.PHONY: bench test lint reproduce reference speed smoke

bench: .venv/.compiled
	@$(BIN)/harness bench $(SUITE) $(ARGS)

test: lint .venv/.compiled
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reproduce: .venv/.compiled
	@$(BIN)/python scripts/reproduce.py $(ARGS)

speed: .venv/.dev .venv/.compiled
	@for name in $(SPEED); do echo "== $$name"; $(BIN)/python tests/speed/$$name.py || exit; done

smoke: | $(BIN)/uv
	scripts/smoke.sh $(PYTHONS)

reference: .venv/.compiled
	$(BIN)/python scripts/reference.py

$(BIN)/uv:
	@echo "Setting up .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet "uv>=0.14,<0.15" >&2

.venv/.run: pyproject.toml uv.lock | $(BIN)/uv
	@$(SYNC) --no-dev
	@touch $@

.venv/.dev: pyproject.toml uv.lock | $(BIN)/uv
	@$(SYNC)
	@touch $@ .venv/.run

# Where PYTHONDONTWRITEBYTECODE is set, every worker would otherwise compile the package again.
.venv/.compiled: .venv/.run $(shell find harness -name '*.py')
	@$(BIN)/python -m compileall -q harness
	@touch $@
