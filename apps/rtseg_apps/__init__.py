"""The commands and the viewer."""
