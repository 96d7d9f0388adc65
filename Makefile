ifeq ($(OS),Windows_NT)
PYTHON ?= python
SCRIPTS := Scripts
else
PYTHON ?= python3
SCRIPTS := bin
endif
BIN := .venv/$(SCRIPTS)
LOWEST ?= .venv/lowest
# The tests' inputs are too small for threads to help, so each core gets a process instead.
WORKERS ?= -n auto --maxprocesses 4 --dist loadfile
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 NUMBA_NUM_THREADS=1
# A subset of dSprites that spares the download, if there is one.
GRID := $(wildcard $(ENERGYMAP_DATA)/dsprites/dsprites_grid46080.npz)

.PHONY: help run test test-lowest lint tables maps gpu-check
.PHONY: bench bench-ablation bench-geodesics bench-network bench-paths bench-quality bench-real bench-report bench-scale bench-tables

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

run: .venv/installed ## Map the paper's spiral; add overrides with ARGS="seed=1"
	$(BIN)/energymap $(ARGS)

test: .venv/installed ## Run the tests
	$(ONE_THREAD) $(BIN)/pytest $(WORKERS) $(ARGS)

test-lowest: .venv/installed ## Run the quick tests at the lowest versions that pyproject.toml allows
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --no-deps --only-binary :all: \
		--extra baselines --extra pretrained --extra sweeps pyproject.toml > $(LOWEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) -c $(LOWEST)/pins.txt -e '.[dev]'
	$(ONE_THREAD) $(LOWEST)/$(SCRIPTS)/python -m pytest $(WORKERS) -m 'not slow' $(ARGS)

lint: .venv/installed ## Check style, types and import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: bench-quality bench-real bench-tables bench-scale bench-ablation bench-paths bench-geodesics bench-network bench-report ## All the benchmarks below

.venv/peers: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt -e '.[bench]'
	touch $@

bench-geodesics: .venv/peers ## The geodesic solver beside its rivals, on the spiral
	$(BIN)/python scripts/bench_geodesics.py

bench-network: .venv/peers ## The same on a trained energy
	$(BIN)/energymap dataset=dsprites encode=sd_vae model=eqm_mlp logger=none \
		hydra.run.dir=outputs/bench/network $(addprefix dataset.path=,$(GRID))
	$(BIN)/python scripts/bench_geodesics.py --run outputs/bench/network

bench-quality: .venv/peers ## How true the maps are, beside the peers'
	$(BIN)/python scripts/bench_quality.py

bench-real: .venv/peers ## The same on real data sets
	$(BIN)/python scripts/bench_real.py

bench-tables: .venv/peers ## Published tables, beside UMAP on a prepared copy
	$(BIN)/python scripts/bench_tables.py

bench-ablation: .venv/peers ## What each step of the method adds
	$(BIN)/python scripts/bench_ablation.py

bench-paths: .venv/peers ## Paths and pseudotime, beside graph routes and scanpy
	$(BIN)/python scripts/bench_paths.py

bench-report: .venv/installed ## The report's size and its time to answer a click; needs Chromium
	$(BIN)/python scripts/bench_report.py $(ARGS)

bench-scale: .venv/peers ## Time and memory, up to a million points
	$(BIN)/python scripts/bench_scale.py

tables: .venv/installed ## Run what the paper's tables lack, and write them; ARGS=--quick or --scratch
	$(BIN)/python -m energymap.pipeline.tables $(ARGS)

maps: .venv/installed ## Compare the maps of the named image sets; ARGS=--quick
	$(BIN)/python scripts/compare_maps.py $(ARGS)

gpu-check: .venv/installed ## Compare a GPU with the CPU and time it; ARGS=latents.npz
	$(BIN)/python scripts/gpu_check.py $(ARGS)
