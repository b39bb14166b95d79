"""Exact inference over K coupled chains: arrays in, arrays out. See `Graph` for the arguments."""

from .exact import (
    BestPath,
    Expectations,
    Marginals,
    expectations,
    filtered,
    log_likelihood,
    marginals,
    sample,
    viterbi,
)
from .graph import Graph, ImpossibleError, NotFiniteError, score
from .lanes import TooLargeError, bucket, check_memory, pad_to_bucket

__all__ = [
    "BestPath",
    "Expectations",
    "Graph",
    "ImpossibleError",
    "Marginals",
    "NotFiniteError",
    "TooLargeError",
    "bucket",
    "check_memory",
    "expectations",
    "filtered",
    "log_likelihood",
    "marginals",
    "pad_to_bucket",
    "sample",
    "score",
    "viterbi",
]
