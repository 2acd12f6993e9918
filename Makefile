PYTHON ?= python3
STACK ?= onedl
VENV ?= .venv$(if $(filter onedl,$(STACK)),,-$(STACK))
WHEEL_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/mmseg-istd/wheels
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install -c requirements/constraints.txt

.PHONY: install demo test test-slow test-openmmlab test-package lint benchmark gpu

install: $(VENV)/.installed

demo: install
	$(BIN)/mmseg-istd demo

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest $(TEST_ARGS)

test-slow: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -m slow

# With this stack's Python at hand, the tests also carry checkpoints between the two.
test-openmmlab: $(VENV)/.installed
	MMSEG_ISTD_OTHER_PYTHON="$(abspath $(BIN))/python" $(MAKE) test STACK=openmmlab \
		VENV=$(VENV)-openmmlab TEST_ARGS="-m '' --ignore tests/features --ignore tests/io $(TEST_ARGS)"

test-package:
	PYTHON="$(PYTHON)" tests/package.sh

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

gpu: $(VENV)/.installed-dev
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'PyTorch finds no GPU'"
	$(MAKE) test test-slow benchmark

$(VENV)/.installed: pyproject.toml requirements/runtime.txt requirements/$(STACK).txt requirements/constraints.txt
	$(PYTHON) -m venv $(VENV)
ifeq ($(STACK),openmmlab)
	tools/install_mmcv.sh $(BIN)/python "$(WHEEL_CACHE)"
endif
	$(INSTALL) -e ".[$(STACK)]"
	tools/mend_opencv.sh $(BIN)/python
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed requirements/dev.txt
	$(INSTALL) -r requirements/dev.txt
# A test oracle. It pins NumPy below 2 but works with it.
	$(INSTALL) --no-deps pyirstdmetrics
	touch $@
