"""The table of docs/performance.md. Run `make benchmark`, on Linux, on a quiet machine."""
