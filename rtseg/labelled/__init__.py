"""Labelled frames, for training and for scoring."""
