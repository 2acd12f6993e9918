PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test lint benchmark gpu

install: $(VENV)/.installed

demo: install
	$(BIN)/mmseg-istd demo

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

gpu: $(VENV)/.installed-dev
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'PyTorch finds no GPU'"
	$(MAKE) test benchmark

$(VENV)/.installed: pyproject.toml requirements/runtime.txt requirements/onedl.txt requirements/constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -c requirements/constraints.txt -e ".[onedl]"
# MMCV asks for the OpenCV build that needs libGL, which bare servers lack.
	$(BIN)/python -c "import cv2" 2>/dev/null || $(BIN)/python -m pip install \
		-c requirements/constraints.txt --force-reinstall --no-deps opencv-python-headless
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed requirements/dev.txt
	$(BIN)/python -m pip install -c requirements/constraints.txt -r requirements/dev.txt
# A test oracle. It pins NumPy below 2 but works with it.
	$(BIN)/python -m pip install -c requirements/constraints.txt --no-deps pyirstdmetrics
	touch $@
