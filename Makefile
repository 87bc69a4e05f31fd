# `make` reproduces the papers; `make test` runs the tests. Each first builds the pinned environment in .venv.

PYTHON ?= python3
CORES ?= 8
RUN := .venv/bin/python -m
# The editable install remembers where this folder was. This keeps make working after a move.
export PYTHONPATH := $(CURDIR)/src

.PHONY: all quick test check bench ui install pins

all: install
	$(RUN) snakemake $(ARGS) --cores $(CORES)

quick: install
	$(RUN) snakemake $(ARGS) --cores $(CORES) --configfile config/quick.yaml

test: install
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

check: install
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy

bench: install
	$(RUN) pip install --quiet --constraint requirements.txt --editable '.[benchmarks]'
	.venv/bin/python benchmarks/suite.py $(ARGS)

ui: install
	$(RUN) widemargin ui

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) workflow/check_platform.py
	$(PYTHON) -m venv .venv
	$(RUN) pip install --requirement requirements.txt --editable '.[reproduce]' --progress-bar off
	touch $@

# After a change to pyproject.toml's dependencies. Needs uv.
pins:
	uv pip compile pyproject.toml --extra test --universal --python-version 3.11 --fork-strategy fewest \
		--no-annotate --custom-compile-command "make pins" --quiet --output-file requirements.txt
