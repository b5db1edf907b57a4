"""Rendered test data with exact truth."""
