# Paths stay relative, so that the checkout may lie in a folder of any name.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
LINK := .cache/collections/ansible_collections/npufleet/ascend
# Tools start one another by name. An ansible.cfg here would also take a user's `collection install .` to .cache/.
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.cache/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.cache/collections
# With cryptography 51, ansible-core prints this on every command.
export PYTHONWARNINGS := ignore:DSA is deprecated

.PHONY: help demo test lint pytest molecule bench generated clean
.DELETE_ON_ERROR:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' $(MAKEFILE_LIST) | awk -F '|' '{ printf "make %-14s %s\n", $$1, $$2 }'

demo: $(VENV)/run.installed | $(LINK) ## Change a busy simulated fleet in demo/
	@PYTHONPATH=native/simulator $(BIN)/python tools/demo.py

test: lint pytest molecule ## Run the three below; SLOW=1 adds the long tests, and SYSTEM=1 runs all, as .ci/run does

lint: $(VENV)/test.installed | $(LINK) ## Run ruff, mypy and ansible-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/ansible-lint

pytest: $(VENV)/test.installed | $(LINK) ## Run pytest, with ARGS
	$(BIN)/pytest -n auto --dist worksteal $(if $(SYSTEM),,-m 'not system$(if $(SLOW),, and not slow)') $(ARGS)

molecule: $(VENV)/test.installed | $(LINK) ## Run the molecule scenario on local connections
	$(BIN)/molecule test

bench: $(VENV)/test.installed | $(LINK) ## Run the benchmarks, with ARGS
	$(BIN)/python tests/benchmarks/bench.py $(ARGS)

generated: $(VENV)/test.installed | $(LINK) ## Write the cffi tables and the hardware page again
	$(BIN)/python tools/generate_tables.py
	$(BIN)/python tools/generate_hardware_page.py

clean: ## Remove the demo with its inventory, the virtual environment, and all caches and build output
	rm -rf demo .venv .cache .ansible .hypothesis .mypy_cache .pytest_cache .ruff_cache native/simulator/build
	find . -name __pycache__ -prune -exec rm -rf {} +

$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 15) else \
	"The demo and the tests need Python 3.15 or later: run make with PYTHON=python3.15, say")'
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/%.installed: requirements/%.txt requirements/run.txt $(VENV)/created
	$(BIN)/python -m pip install --quiet --requirement $<
	@touch $@

$(LINK):
	@mkdir -p $(@D)
	@ln -sfn ../../../.. $@

# The checks that need more than Python and a compiler. An installed collection does not have the file.
-include .ci/checks.mk
