PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SERVER_VENV := $(VENV)/server
TRANSFORMERS_VENV := $(VENV)/transformers
LOWEST_VENV := $(VENV)/lowest
DEMO_RUN := runs/iemlrn_demo
LOWEST_TESTS := $(addprefix tests/,data recipe storage classification verification server \
	runs/test_format_1.py runs/test_format_2.py runs/test_format_3.py encoders/test_files.py \
	inference/test_pretrained.py inference/test_runtimes.py)

# uv compiles nothing, and without a cache each new process would compile all of TensorFlow.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-wheel test-lowest lint format

demo: $(VENV)/.core  ## Train, evaluate and try a small IEMLRN on synthetic scenes
	$(BIN)/keras-nli fit iemlrn_demo --resume
	$(BIN)/keras-nli evaluate $(DEMO_RUN)
	$(BIN)/python tools/demo_prediction.py $(DEMO_RUN) --out $(DEMO_RUN)/why.png

test: lint  ## Lint, check types and run all but the slow tests
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: $(SERVER_VENV)/.installed $(TRANSFORMERS_VENV)/.installed  ## Clusters, kills, pretrained models and serving
	KERAS_NLI_SERVER_PYTHON=$(abspath $(SERVER_VENV))/bin/python \
	KERAS_NLI_TRANSFORMERS_PYTHON=$(abspath $(TRANSFORMERS_VENV))/bin/python \
	$(BIN)/pytest -n 2 --dist loadfile -m slow

test-wheel: $(VENV)/.dev  ## Install the wheel elsewhere, with no extras, and run the demo there
	PYTHON=$(abspath $(BIN))/python sh tools/check_wheel.sh

test-lowest: $(LOWEST_VENV)/.installed  ## Read, serve and load with the lowest allowed versions
	$(LOWEST_VENV)/bin/pytest -n 2 --dist loadfile -m "not slow" $(LOWEST_TESTS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[dev,pretrained,hub,serve,documents]"
	touch $@ $(VENV)/.core

$(SERVER_VENV)/.installed: tests/exporting/requirements.txt | $(VENV)/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(SERVER_VENV)
	$(BIN)/uv pip install --quiet --python $(SERVER_VENV) --requirement $<
	touch $@

# With pip, which can be set to find a build of PyTorch without CUDA.
$(TRANSFORMERS_VENV)/.installed: tests/exporting/transformers_requirements.txt | $(VENV)/.dev
	$(PYTHON) -m venv $(TRANSFORMERS_VENV)
	$(TRANSFORMERS_VENV)/bin/pip install --quiet --no-compile --requirement $<
	touch $@

$(LOWEST_VENV)/.installed: $(VENV)/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST_VENV)
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --resolution lowest --no-deps pyproject.toml \
		--extra pretrained --extra serve --extra documents --output-file $(LOWEST_VENV)/versions.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST_VENV) --requirement $(LOWEST_VENV)/versions.txt \
		--editable . "datasets>=4" hypothesis pandas playwright psutil pytest pytest-xdist
	touch $@
