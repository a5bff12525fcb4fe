# Needs only Python 3.11 or later, and make. Everything is installed into .venv.
# Python makes the folders and stamps too, since Windows has no `mkdir -p` or `touch`.
WINDOWS := $(filter Windows_NT,$(OS))
PYTHON ?= $(if $(WINDOWS),python,python3)
BIN := .venv/$(if $(WINDOWS),Scripts,bin)
STAMP = $(PYTHON) -c "import pathlib; pathlib.Path('$@').touch()"
PIP := $(BIN)/python -m pip install --quiet --prefer-binary
LOWEST_TESTS := tests/test_installing.py tests/estimators/test_trees.py \
	tests/table/test_files.py tests/table/test_statistics.py tests/table/test_workbooks.py \
	tests/serving/test_server.py tests/exports/test_export_command.py

.PHONY: demo test lowest engines lint docs catalogues bench bench-quick accuracy

demo: .venv/core.installed
	$(PYTHON) -c "import os; os.makedirs('demo', exist_ok=True)"
	$(BIN)/gaintree fit example:penguins --max-leaves 4 -o demo/penguins.json -o demo/penguins.png
	$(BIN)/gaintree report example:penguins -o demo/penguins.html

# The first fit compiles the kernels, so that the test processes do not each do it.
test: lint
	$(BIN)/python -m tests.warm_up
	$(BIN)/python -m pytest -n auto --dist worksteal

# A short set of tests, with each dependency at the oldest version that pyproject.toml allows.
lowest: .venv/core.installed
	$(PYTHON) -m venv --clear --without-pip .venv/lowest
	$(BIN)/python -m tests.lowest_versions > .venv/lowest/versions.txt
	$(BIN)/python -m pip --python .venv/lowest install --quiet --prefer-binary --no-compile \
		--constraint .venv/lowest/versions.txt --editable ".[sklearn,stats,onnx]" --group lowest
	$(BIN:.venv/%=.venv/lowest/%)/python -m pytest -q $(LOWEST_TESTS)

# Spark, which needs Java 17 or later, and ZetaSQL.
engines: .venv/engines.installed
	$(BIN)/python -m pytest -m slow_engine tests/exports

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds the manual; open site/index.html. A broken link or anchor fails the build.
docs: .venv/docs.installed
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . site

# Brings src/gaintree/locale/ up to date with the messages. NEW=fr starts a language.
catalogues: .venv/test.installed
	$(BIN)/python -m tests.catalogues $(NEW)

bench: .venv/bench.installed
	$(BIN)/python -m benchmarks.matrix

bench-quick: .venv/bench.installed
	$(BIN)/python -m benchmarks.matrix --quick

accuracy: .venv/test.installed
	$(BIN)/python -m benchmarks.accuracy

.venv/core.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) "pip>=25.1"
	$(PIP) --editable .
	$(STAMP)

.venv/%.installed: .venv/core.installed
	$(PIP) --editable ".[sklearn,plot,onnx,cluster,stats]" --group $*
	$(STAMP)
