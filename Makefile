PYTHON ?= python$(shell cat .python-version)
NODE_VERSION := $(shell cat .node-version)
BIN := .venv/bin
export PATH := $(CURDIR)/.tools/conda/bin:$(PATH)

.PHONY: release test latest lint docs bench

release: .venv/.installed
	$(BIN)/skillpress release $(VERSION) $(ARGS)

test: .venv/.dev .tools/.clients
	$(BIN)/pytest -n auto $(ARGS)

# Upgrades every library and client past its pin. `rm -r .venv .tools` restores the pinned versions.
latest: .venv/.dev .tools/.clients
	$(BIN)/pip install --quiet --upgrade --upgrade-strategy eager \
	  $$(sed -nE 's/^(  |mcp = \[)"([a-z0-9-]+)>=.*/\2/p' pyproject.toml)
	cd .tools/npm && npm install --no-package-lock --no-audit --no-fund --loglevel error \
	  $$(node -p 'Object.keys(require("./package.json").dependencies).map(name => name + "@latest").join(" ")')

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/skillpress rules >docs/reference/rules.md
	$(BIN)/python docs/commands.py >docs/reference/commands.md

# Times an installed wheel, as users have it, with the alternatives in an environment of their own.
bench: .tools/.clients .tools/.alternatives .tools/.baseline
	$(PYTHON) -m venv --clear .tools/product
	.tools/product/bin/pip install --quiet '.[mcp]'
	.tools/product/bin/pip install --quiet --force-reinstall --no-deps .
	PYTHONPATH=tests $(PYTHON) bench/run.py $(ARGS)

.venv/.installed: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[mcp,dev]'
	touch $@

.tools/.alternatives: .python-version
	$(PYTHON) -m venv --clear .tools/alternatives
	.tools/alternatives/bin/pip install --quiet agnix==0.59.3 skillsaw==0.22.0 apm-cli==1.0.2
	touch $@

# Version 0.1.0, which some targets are set against.
.tools/.baseline: .python-version
	$(PYTHON) -m venv --clear .tools/baseline
	.tools/baseline/bin/pip install --quiet 'git+file://$(CURDIR)@25af220'
	touch $@

# Without micromamba, the tests use these programs from the PATH, or skip by name.
.tools/.clients: tests/clients/package.json .node-version
	mkdir -p .tools/npm
	if command -v micromamba >/dev/null; then \
	  micromamba create --yes --quiet --prefix $(CURDIR)/.tools/conda \
	    --override-channels --channel conda-forge nodejs=$(NODE_VERSION) powershell actionlint gh; fi
	cp $< .tools/npm/
	if command -v npm >/dev/null; then \
	  npm install --prefix .tools/npm --no-package-lock --no-audit --no-fund --loglevel error \
	    && touch $@; fi
