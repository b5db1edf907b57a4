"""Models, pathways and selectors."""
