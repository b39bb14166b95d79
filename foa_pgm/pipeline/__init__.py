"""Whole jobs as library calls, and the results folder."""
