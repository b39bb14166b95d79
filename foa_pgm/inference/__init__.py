"""Inference over K coupled chains: arrays in, arrays out. See `Graph` for the arguments."""

from .approximate.solver import Approximate
from .batches import decode_many
from .exact.independent import Independent
from .exact.joint import Exact
from .exact.lanes import TooLargeError, bucket, check_memory, pad_to_bucket
from .gaussian import GaussianChain
from .graph import Coupling, Graph, ImpossibleError, NotFiniteError
from .methods import (
    expectations,
    filtered,
    log_likelihood,
    marginals,
    sample,
    score,
    solver_for,
    viterbi,
)
from .results import BestPath, Expectations, Marginals
from .solver import Solver
from .streaming import FixedLag

__all__ = [
    "Approximate",
    "BestPath",
    "Coupling",
    "Exact",
    "Expectations",
    "FixedLag",
    "GaussianChain",
    "Graph",
    "ImpossibleError",
    "Independent",
    "Marginals",
    "NotFiniteError",
    "Solver",
    "TooLargeError",
    "bucket",
    "check_memory",
    "decode_many",
    "expectations",
    "filtered",
    "log_likelihood",
    "marginals",
    "pad_to_bucket",
    "sample",
    "score",
    "solver_for",
    "viterbi",
]
