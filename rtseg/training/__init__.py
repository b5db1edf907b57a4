"""Fitting models. Inference never imports this."""
