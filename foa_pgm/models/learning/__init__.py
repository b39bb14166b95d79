"""Fitting parameters by EM."""
