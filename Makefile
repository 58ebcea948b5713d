# Each target sets up what it needs in .venv. Pass options as ARGS="...".
PYTHON ?= $(firstword $(shell for each in python3 python3.13 python3.12 python3.11; do \
	$$each -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$each; done))
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check
UV = $(BIN)/uv --quiet
# Tests spend much of their time waiting, so there are more workers than a small machine has cores.
PYTEST = -m pytest --numprocesses 4 --dist worksteal
REAL = agent or browser or midi or slow
# As npm names it, such as darwin-arm64. OpenCode's baseline builds run on any x64 processor.
PLATFORM = $(shell node --print 'process.platform + "-" + process.arch')
AGENTS = @openai/codex@0.177.3 @anthropic-ai/claude-code-$(PLATFORM)@2.1.358 \
	opencode-$(PLATFORM:-x64=-x64-baseline)@1.19.5 @github/copilot@1.0.102 @google/gemini-cli@0.72.0 \
	@opencode/cli-$(PLATFORM:-x64=-x64-baseline)@2.2.5 $(EDITOR_AGENTS)
# The adapters that editors run, and a client that is not ours. They need a later Node than Debian's.
EDITOR_AGENTS = @agentclientprotocol/claude-agent-acp@0.117.1 @agentclientprotocol/codex-acp@2.14.1 acpx@0.19.1
BIOME = @biomejs/biome@2.6.12
AXE = axe-core@4.14.1
PEER = pad-lattice==0.1.0
WINDOWS = x86_64-pc-windows-msvc
WHEEL_PLATFORMS = $(WINDOWS) aarch64-apple-darwin x86_64-apple-darwin aarch64-unknown-linux-gnu x86_64-unknown-linux-gnu
WHEEL_PYTHONS = 3.11 3.14
PYTHON_313 ?= $(shell python3.13 -c 'import sys; print(sys.executable)' 2>/dev/null)
CONDA = micromamba create --quiet --yes --override-channels --channel conda-forge --prefix
# The core tests use every dependency, and need no agent or browser.
CORE = $(patsubst %,tests/test_cuelight/test_%.py,away commands hook_path mcp phone restart scripts shortcuts) \
	$(patsubst %,tests/test_hooks/test_%.py,own_files payloads server_client) \
	$(patsubst %,tests/test_surface/test_%.py,binding web_access web_presses) \
	tests/test_scenes/test_hold.py

.PHONY: run test test-real test-lowest test-3.13 test-alsa wheels lint lint-plugins lint-workflows agents axe windows-python bench soak simulate

run: .venv/.run
	$(BIN)/cuelight daemon --virtual $(ARGS)

test: .venv/.test
	$(BIN)/python $(PYTEST) -m "not ($(REAL))" $(ARGS)

test-real: .venv/.test
	$(BIN)/python $(PYTEST) -m "$(REAL)" $(ARGS)

# The core tests, on the lowest version of each dependency that pyproject.toml allows.
test-lowest: .venv/.test
	$(UV) venv --clear --python $(BIN)/python .cache/lowest
	$(UV) pip compile --python .cache/lowest --resolution lowest-direct pyproject.toml >.cache/lowest/pins.txt
	$(UV) pip install --python .cache/lowest --constraints .cache/lowest/pins.txt --editable '.[test]'
	.cache/lowest/bin/python $(PYTEST) -m "not ($(REAL))" $(CORE) $(ARGS)

# The core tests, on the first Python that has the other MIDI binding.
test-3.13: .venv/.test $(if $(PYTHON_313),,.cache/python3.13/bin/python)
	$(UV) venv --clear --python $(or $(PYTHON_313),.cache/python3.13/bin/python) .cache/3.13
	$(UV) pip install --python .cache/3.13 --editable '.[test]'
	.cache/3.13/bin/python $(PYTEST) -m "not ($(REAL))" $(CORE) $(ARGS)

# The versions that an ordinary install picks must all have wheels. Asking for wheels from the start would
# prove nothing, because the resolver would then go back to older versions that a user never gets.
wheels: .venv/.test
	@mkdir -p .cache
	@set -e; for platform in $(WHEEL_PLATFORMS); do for python in $(WHEEL_PYTHONS); do \
		echo "Wheels for Python $$python on $$platform"; \
		resolve="$(UV) pip compile --python-platform $$platform --python-version $$python"; \
		$$resolve pyproject.toml >.cache/picked.txt; \
		$$resolve --offline --only-binary :all: .cache/picked.txt >/dev/null; \
	done; done

lint: .venv/.lint
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 surface/midi/__main__.py
	$(BIN)/lint-imports --no-cache

lint-plugins: .cache/biome/node_modules/.bin/biome
	$< lint --error-on-warnings hooks

lint-workflows: .cache/actionlint/bin/actionlint
	$< .github/workflows/*.yml

agents: .cache/node/bin/node
	mkdir -p .agents
	npm install --prefix .agents --no-fund --no-audit $(AGENTS)

# For the test of the browser pad's accessibility.
axe:
	mkdir -p .cache/axe
	npm install --prefix .cache/axe --no-fund --no-audit --no-package-lock $(AXE)

# For the tests of `midi_python`, which run it under Wine. They bring Cuelight itself.
windows-python: .venv/.test
	$(CONDA) "$(CURDIR)/.cache/windows" --platform win-64 python=3.11
	$(UV) pip install --python-platform $(WINDOWS) --python-version 3.11 --target .cache/windows/Lib/site-packages \
		filelock mido msgspec platformdirs python-rtmidi

test-alsa: .venv/.test
	$(BIN)/python -m pytest -s tests/alsa/boot.py $(ARGS)

bench: .venv/.test .cache/peer/bin/pad-lattice
	$(BIN)/python -m tests.bench --peer .cache/peer/bin $(ARGS)

soak: .venv/.test
	$(BIN)/python -m tests.soak $(ARGS)

simulate: .venv/.test
	$(BIN)/python -m tests.simulation $(ARGS)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Cuelight needs Python 3.11 or later; name one with PYTHON=..."; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

.venv/.test .venv/.lint: .venv/.%: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	@touch $@ .venv/.run

.cache/peer/bin/pad-lattice: | .venv/.test
	$(BIN)/python -m venv .cache/peer
	.cache/peer/bin/python -m pip install --quiet --disable-pip-version-check $(PEER)

.cache/python3.13/bin/python:
	$(CONDA) "$(CURDIR)/.cache/python3.13" python=3.13

.cache/node/bin/node:
	$(CONDA) "$(CURDIR)/.cache/node" nodejs=22

.cache/actionlint/bin/actionlint:
	$(CONDA) "$(CURDIR)/.cache/actionlint" actionlint=1.7

.cache/biome/node_modules/.bin/biome:
	mkdir -p .cache/biome
	npm install --prefix .cache/biome --no-fund --no-audit $(BIOME)
