PYTHON ?= python3
BIN := .venv/bin

.PHONY: help run test lint tables bench gpu-check

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 14

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

run: .venv/installed ## Map the paper's spiral; add overrides with ARGS="seed=1"
	$(BIN)/energymap $(ARGS)

test: .venv/installed ## Run the tests
	$(BIN)/pytest

lint: .venv/installed ## Check style, types and import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed ## Time the geodesic solver beside its rivals
	$(BIN)/pip install --quiet -c constraints.txt -e '.[bench]'
	$(BIN)/python scripts/bench_geodesics.py $(ARGS)

tables: .venv/installed ## Run what the paper's tables lack, and write them; ARGS=--quick or --scratch
	$(BIN)/python -m energymap.pipeline.tables $(ARGS)

gpu-check: .venv/installed ## Compare a GPU with the CPU and time it; ARGS=latents.npz
	$(BIN)/python scripts/gpu_check.py $(ARGS)
