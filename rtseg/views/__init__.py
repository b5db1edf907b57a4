"""The field of view, and its rectangular and polar views."""
