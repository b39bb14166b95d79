"""Inference for groups whose joint states are too many."""
