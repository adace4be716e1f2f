PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
CORES ?= all
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint envs/constraints.txt --editable
PINS := pyproject.toml envs/constraints.txt

.PHONY: install demo test test-system lint docs reference benchmark

install: $(VENV)/.installed

demo: $(VENV)/.installed
	$(BIN)/snakemake --cores $(CORES) --quiet rules
	@echo "Open results/demo/report/index.html; the metrics are in results/demo/metrics.csv."

test: $(VENV)/.installed-dev
	$(BIN)/pytest -m "not system" --numprocesses 2 --dist worksteal

test-system: $(VENV)/.installed-dev
	$(BIN)/pytest -m system --numprocesses 2 --dist worksteal

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow config/starter
	$(BIN)/snakemake --lint

docs: $(VENV)/.installed-dev
	$(BIN)/python -m tools.reference docs/reference --check
	$(BIN)/zensical build --clean --strict
	$(BIN)/python -m tools.check_site site
	@echo "The site is in site/. Its search needs a web server, such as: $(BIN)/zensical serve"

reference: $(VENV)/.installed-dev
	$(BIN)/python -m tools.reference docs/reference

benchmark: $(VENV)/.installed-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(PINS) | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.installed-%: $(PINS) | $(BIN)/python
	$(INSTALL) ".[slurm,$*]"
	touch $@ $(VENV)/.installed
