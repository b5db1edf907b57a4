RTX_VENV := .venv-rtx
RTX_PACKAGE := torch-tensorrt-rtx==2.14.0
SITE_PACKAGES := -c "import sysconfig; print(sysconfig.get_path('purelib'))"

.PHONY: check-gpu check-tensorrt

# With an NVIDIA GPU: build, verify and time every engine, then run the tests that need one.
check-gpu: $(VENV)/.ready
	$(VENV)/bin/rtseg-build-engines --engine cuda
	$(VENV)/bin/rtseg-build-engines --engine tensorrt
	$(VENV)/bin/pytest tests/engines/test_contract.py tests/rtseg/segmentation/test_gpu_pathways.py
	$(VENV)/bin/rtseg-bench --engine cuda
	$(VENV)/bin/rtseg-bench --engine tensorrt

# With no GPU: every shipped network converts whole to TensorRT, and serialises.
check-tensorrt: $(RTX_VENV)/.ready
	$(RTX_VENV)/bin/python -m pytest tests/engines/tensorrt_conversion.py

# It clashes with torch-tensorrt and needs an older torch, so it gets an environment on top of ours.
$(RTX_VENV)/.ready: $(VENV)/.ready
	$(VENV)/bin/python -m venv --clear $(RTX_VENV)
	echo "import site; site.addsitedir('$$($(VENV)/bin/python $(SITE_PACKAGES))')" \
		> "$$($(RTX_VENV)/bin/python $(SITE_PACKAGES))/shared.pth"
	$(RTX_VENV)/bin/pip install --quiet --no-warn-conflicts $(RTX_PACKAGE)
	touch $@
