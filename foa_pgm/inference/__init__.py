"""Inference over K coupled chains: arrays in, arrays out. See `Graph` for the arguments."""

from .approximate.coupling import Coupling
from .batches import decode_many
from .exact.lanes import TooLargeError, bucket, check_memory, pad_to_bucket
from .gaussian import GaussianChain
from .graph import Graph, ImpossibleError, NotFiniteError, score
from .methods import (
    BestPath,
    Expectations,
    Marginals,
    decode,
    expectations,
    filtered,
    log_likelihood,
    marginals,
    sample,
    stand_in,
    viterbi,
)

__all__ = [
    "BestPath",
    "Coupling",
    "Expectations",
    "GaussianChain",
    "Graph",
    "ImpossibleError",
    "Marginals",
    "NotFiniteError",
    "TooLargeError",
    "bucket",
    "check_memory",
    "decode",
    "decode_many",
    "expectations",
    "filtered",
    "log_likelihood",
    "marginals",
    "pad_to_bucket",
    "sample",
    "score",
    "stand_in",
    "viterbi",
]
