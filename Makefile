PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint tools snapshots bench matrix constraints

demo: $(VENV)/has-app
	$(BIN)/attestrum demo

test: $(VENV)/has-dev
	@# Where Python may not write its bytecode, each process of each test would compile it anew.
	$(BIN)/python -m compileall -q attestrum_engine attestrum_tui
	$(BIN)/pytest --numprocesses auto --dist worksteal -ra

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The programs that some tests compare us with. Without them, those tests skip.
tools: .tools/installed
	@if command -v chromium > /dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get > /dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes chromium; \
	else echo "The browser tests will skip until chromium is on PATH: sudo apt-get install chromium"; fi

snapshots: $(VENV)/has-dev
	ATTESTRUM_UPDATE_SNAPSHOTS=1 $(BIN)/pytest --numprocesses auto tests/tui tests/test_same_bytes.py
	$(BIN)/python docs/pictures.py

bench: $(VENV)/has-bench
	$(BIN)/python -m benchmarks $(SUITES)

matrix:
	$(PYTHON) tests/matrix.py

# The newest bracex refuses Python 3.11.2, which Debian 12 has. There pip chooses it, and wcmatch.
constraints:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/python -m pip install --quiet --editable '.[dev,bench]'
	.venv-pins/bin/python -m pip freeze --exclude-editable \
		| sed -E '/^(bracex|wcmatch)==/s/$$/; python_full_version >= "3.11.5"/' > constraints.txt

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-app: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) .
	touch $@

$(VENV)/has-%: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) '.[$*]'
	touch $@

.tools/installed: Makefile | $(VENV)/pyvenv.cfg
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/conda --channel conda-forge \
		cosign=3.0.4 actionlint postgresql=18
	npm install --silent --no-package-lock --prefix .tools/npm @sigstore/mock@0.12.1
	@# Kept apart, since pyarrow imports pandas wherever it finds it, which slows every command.
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target .tools/python \
		datasets==5.2.0 dill==0.4.1 multiprocess==0.70.19 pandas==3.1.2 xxhash==4.1.0 \
		mlcroissant==1.1.1 absl-py==2.5.1 decorator==5.3.2 etils==1.15.0 jsonpath-rw==1.4.0 \
		ply==3.11 rdflib==7.6.0 \
		cyclonedx-python-lib==11.14.0 defusedxml==0.7.1 lark==1.3.1 packageurl-python==0.17.6 \
		py-serializable==2.2.0 rfc3987-syntax==1.1.0
	touch $@
