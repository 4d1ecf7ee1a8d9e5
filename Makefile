# Every target makes the environment that it needs, and runs Lorepath in a throwaway home.
PYTHON ?= python3
DEV := .venv/bin
DEMO := .venv-demo/bin
LOWEST := .venv-lowest/bin
NODE := .venv-lint/node_modules/.bin
ISOLATED := scripts/isolated
WINE := $(ISOLATED) scripts/wine wine
WINDOWS_LIBRARIES := hypothesis jsonschema pytest toktok-rs
# One more than the cores, since tests also wait for the disk, servers and deadlines.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
# The embedding model is kept with the environment, since each run has a new home.
export HF_HOME ?= $(CURDIR)/.venv/models

.PHONY: test lowest lint demo docs bench soak hosts windows

test: .venv/ready
	OPENBLAS_NUM_THREADS=1 scripts/temp_in_memory $(ISOLATED) $(DEV)/pytest -q -n $(WORKERS) --maxprocesses 4 --dist worksteal

lowest: .venv-lowest/ready
	OPENBLAS_NUM_THREADS=1 $(ISOLATED) $(LOWEST)/pytest -q -n $(WORKERS) --maxprocesses 4 tests/readers tests/interfaces/mcp

lint: .venv/ready .venv-lint/ready
	$(DEV)/ruff check .
	$(DEV)/ruff format --check .
	$(DEV)/mypy
	$(DEV)/lint-imports
	$(NODE)/biome check --error-on-warnings
	$(NODE)/tsc
	$(NODE)/tsc --project scripts/javascript/tsconfig.plugin.json

demo: .venv-demo/ready
	@$(ISOLATED) sh -ec '\
		$(DEMO)/lorepath ingest --history; echo; \
		$(DEMO)/lorepath recall "change how the search index is stored" --max-tokens 1200; echo; \
		$(DEMO)/lorepath why "one SQLite file" -k 1'

docs: .venv/ready
	$(ISOLATED) $(DEV)/python scripts/reference.py
	$(ISOLATED) $(DEV)/python scripts/manifests.py

soak: .venv/ready
	LOREPATH_SOAK=1 $(ISOLATED) $(DEV)/pytest -q -s tests/faults tests/fuzz tests/interfaces/hooks/test_soak.py
	LOREPATH_SOAK=1 $(ISOLATED) $(DEV)/pytest -q -m "crossed or long_form"
	TEST_ENGINE=postgres $(ISOLATED) $(DEV)/pytest -q tests/ingest/test_deriver_loop.py

hosts: .venv/ready .venv-hosts/ready
	TEST_HOSTS=$(CURDIR)/.venv-hosts $(ISOLATED) $(DEV)/pytest -q tests/real_hosts

# Name other tests in WINDOWS_TESTS to run them there. pip downloads as for Linux, so what only Windows needs is named.
WINDOWS_TESTS ?= tests/windows
windows: .venv/ready .venv-windows/ready
	$(DEV)/python -m hatchling build -t wheel -d .venv-windows/wheels
	$(DEV)/python -m pip download -q -c constraints.txt --platform win_amd64 --python-version 3.11 --only-binary :all: \
		-d .venv-windows/wheels .venv-windows/wheels/lorepath-*.whl $(WINDOWS_LIBRARIES) colorama pywin32
	$(WINE) python -m pip uninstall -q -q -y lorepath
	$(WINE) python -m pip install -q --no-compile --no-index -f .venv-windows/wheels lorepath $(WINDOWS_LIBRARIES)
	$(WINE) python -m pytest -q -p no:cacheprovider $(WINDOWS_TESTS)

bench: .venv/ready
	$(DEV)/pip install -q -c constraints.txt -e '.[bench]'
	$(ISOLATED) $(DEV)/python -m bench.quality
	$(ISOLATED) $(DEV)/python -m bench.grounding
	$(ISOLATED) $(DEV)/python -m bench.speed
	$(ISOLATED) $(DEV)/python -m bench.hooks
	$(ISOLATED) $(DEV)/python -m bench.ingest
	$(ISOLATED) $(DEV)/python -m bench.staleness
	$(ISOLATED) $(DEV)/python -m bench.sync

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(DEV)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@

.venv-lowest/ready: pyproject.toml scripts/lowest_versions.py
	$(PYTHON) -m venv --clear .venv-lowest
	$(LOWEST)/python scripts/lowest_versions.py > .venv-lowest/versions.txt
	$(LOWEST)/pip install -q -c .venv-lowest/versions.txt -e . hypothesis jsonschema pytest pytest-xdist toktok-rs
	touch $@

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	$(DEMO)/pip install -q -e .
	touch $@

.venv-windows/ready: scripts/windows_setup
	scripts/windows_setup
	touch $@

.venv-hosts/ready: tests/real_hosts/package.json
.venv-lint/ready: scripts/javascript/package.json
.venv-hosts/ready .venv-lint/ready:
	mkdir -p $(@D)
	cp $^ $(@D)/
	npm install --prefix $(@D) --no-package-lock --no-audit --no-fund --loglevel error
	touch $@
