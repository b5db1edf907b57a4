PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
VENV := .venv
EXTRAS := dev$(shell nvidia-smi -L >/dev/null 2>&1 && echo ,tensorrt)
QT_LIBRARIES := fonts-dejavu-core libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 \
	libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0
SUDO := $(shell [ "$$(id -u)" = 0 ] || echo sudo)
HAS_SCREEN := $(DISPLAY)$(WAYLAND_DISPLAY)$(filter Darwin,$(shell uname))
SAMPLE = "$$($(VENV)/bin/python -c 'import rtseg; print(rtseg.sample_video())')"

.PHONY: setup demo test weights

setup: $(VENV)/.ready

demo: setup
ifneq ($(HAS_SCREEN),)
	$(VENV)/bin/rtseg-view --source $(SAMPLE)
else
	@mkdir -p build
	$(VENV)/bin/rtseg-run --source $(SAMPLE) --record build/demo.mp4 --overwrite
	@echo "There is no display, so the annotated video is in $(CURDIR)/build/demo.mp4"
endif

test: setup
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# The shipped segmentation model, from the data in docs/training.md: make weights DATA=path/to/train
TRAIN = $(VENV)/bin/rtseg-train "$(DATA)" build/weights/synth --overwrite
HELD = $(patsubst %,--hold-video '*%',heico_prokto_1 roboflow_lap05 roboflow_lap13 \
	endoscapes_1[01]? cholec_video01)
COPY_CREDITS = from dataclasses import replace; from pathlib import Path; \
	from rtseg.segmentation.model import Model; out = Path("build/weights/model"); \
	new, old = Model.load(out), Model.load().card; \
	replace(new, card=replace(new.card, terms=old.terms, credits=old.credits)).save(out)
weights: setup
	@[ -n "$(DATA)" ] || { echo "Name the frames: make weights DATA=path/to/train" >&2; exit 1; }
	rm -rf build/weights/synth
	$(VENV)/bin/rtseg-synth build/weights/synth/synthetic --kind shaded --count 300 --seed 1
	$(TRAIN) $(HELD) --preset fresh --size 192 --out build/weights/1
	$(TRAIN) $(HELD) --model build/weights/1 --size 256 --steps 6000 --learning-rate 7e-4 --seed 1 \
		--keep 0 --out build/weights/2
	$(TRAIN) $(HELD) --preset slim --model build/weights/2 --seed 3 --out build/weights/3
	$(TRAIN) --hold-out 0 --model build/weights/3 --steps 4000 --learning-rate 4e-4 --seed 4 \
		--keep 0 --out build/weights/4
	$(TRAIN) $(HELD) --preset long --model build/weights/4 --steps 12000 --seed 5 --out build/weights/5
	$(TRAIN) --hold-out 0 --preset long --model build/weights/5 --steps 8000 --learning-rate 5e-4 \
		--seed 6 --out build/weights/6
	$(TRAIN) --hold-out 0 --preset long --model build/weights/6 --steps 20000 --seed 7 \
		--out build/weights/7
	$(TRAIN) --hold-out 0 --preset long --model build/weights/7 --steps 18000 --seed 8 \
		--out build/weights/8
	$(TRAIN) --hold-out 0 --preset long --model build/weights/8 --steps 3600 --learning-rate 3e-4 \
		--seed 9 --out build/weights/9
	$(TRAIN) --hold-out 0 --preset long --model build/weights/9 --steps 9500 --keep 0.5 --seed 10 \
		--out build/weights/10
	$(TRAIN) --hold-out 0 --preset broaden --model build/weights/10 --seed 23 --out build/weights/model
	$(VENV)/bin/python -c '$(COPY_CREDITS)'

$(VENV)/.made: .python-version
	@$(PYTHON) --version | grep -qF ' $(PYTHON_VERSION).' || \
		{ echo "Install Python $(PYTHON_VERSION), or name it with PYTHON=path" >&2; exit 1; }
	$(PYTHON) -m venv --clear $(VENV)
	touch $@

$(VENV)/.ready: $(VENV)/.made pyproject.toml constraints.txt
	@if command -v apt-get >/dev/null && \
		apt-get install --simulate $(QT_LIBRARIES) --no-upgrade 2>&1 | grep -qE '^(Inst|E:)'; then \
		echo "Installing Qt's system libraries"; \
		$(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(QT_LIBRARIES); \
	fi
	$(VENV)/bin/pip install --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

include engines/engines.mk benchmarks/benchmarks.mk
