"""Turn a torch module with fixed shapes into a fast callable."""
