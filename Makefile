PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SERVER_VENV := $(VENV)/server
DEMO_RUN := runs/iemlrn_demo

.PHONY: demo test test-slow test-wheel lint format

demo: $(VENV)/.core  ## Train, evaluate and try a small IEMLRN on synthetic scenes
	$(BIN)/keras-nli fit iemlrn_demo --resume
	$(BIN)/keras-nli evaluate $(DEMO_RUN)
	$(BIN)/python tools/demo_prediction.py $(DEMO_RUN) --out $(DEMO_RUN)/why.png

test: lint  ## Lint, check types and run all but the slow tests
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: $(VENV)/.dev $(SERVER_VENV)/.installed  ## Clusters, kills, pretrained models and serving
	KERAS_NLI_SERVER_PYTHON=$(abspath $(SERVER_VENV))/bin/python $(BIN)/pytest -n 2 --dist loadfile -m slow

test-wheel: $(VENV)/.dev  ## Install the wheel elsewhere, with no extras, and run the demo there
	PYTHON=$(abspath $(BIN))/python sh tools/check_wheel.sh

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
	$(BIN)/pip install --quiet --editable ".[dev,pretrained,hub,serve,onnx]"
	touch $@ $(VENV)/.core

$(SERVER_VENV)/.installed: tests/exporting/requirements.txt | $(BIN)/python
	$(PYTHON) -m venv $(SERVER_VENV)
	$(SERVER_VENV)/bin/pip install --quiet --requirement $<
	touch $@
