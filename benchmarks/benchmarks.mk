PEER := build/benchmarks/peer

.PHONY: benchmark

# The table of docs/performance.md. For example: make benchmark ARGS="--source my.mp4 --only peers"
benchmark: $(VENV)/.ready $(PEER)/monai
	PYTHONPATH=$(PEER) $(VENV)/bin/python -m benchmarks $(ARGS)

$(PEER)/monai: | $(VENV)/.ready
	$(VENV)/bin/pip install --quiet --no-deps --target $(PEER) monai==1.6.2
