"""The Meeting and Focus data sets: their checks, alignment and resampling."""
