"""Exact inference: over joint states, or over each chain by itself."""
