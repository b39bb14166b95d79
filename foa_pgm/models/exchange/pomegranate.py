"""To and from pomegranate, which is an extra."""

import copy
import itertools
from collections.abc import Sequence
from functools import reduce
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
import xarray as xr
from jax import Array
from numpy.typing import NDArray
from pydantic import PlainSerializer
from scipy.special import logsumexp

from foa_pgm.errors import InputError, require
from foa_pgm.scene.geometry import wrap
from foa_pgm.scene.scene import UNFOCUSED

from ..adapted import Adapted
from ..factors.head_pose import WANDER, log_uniform
from ..factors.meeting_arrays import MeetingArrays
from ..graph.factor import HeadObservation
from ..graph.room import FALLBACK_ROLE, Room

_MAX_STATES, _MAX_EMISSIONS = 10_000, 200_000_000


class Dense(NamedTuple):
    """Pass `emissions=` to the methods of `hmm`; its own distributions only fill their places."""

    hmm: Any
    emissions: Any  # (1, T, S) log-scores
    states: list[tuple[str, ...]]  # Each chain's state in each of the S states.


def to_pomegranate(adapted: Adapted) -> Dense:
    """The joint chain as a `DenseHMM`, with the same paths, marginals and log Z."""
    torch, hmm, distributions = (
        require(module, "pomegranate")
        for module in ("torch", "pomegranate.hmm", "pomegranate.distributions")
    )
    graph, sizes = adapted.exact_graph, [len(names) for names in adapted.states.values()]
    used = graph.transition[np.unique(graph.transition_code[1:]) if len(graph.unary) > 1 else [0]]
    if (used != used[0]).any():
        raise InputError("a DenseHMM has one transition matrix, but this model's follow its inputs")
    count = int(np.prod(sizes, dtype=float))
    if count > _MAX_STATES or count * len(graph.unary) > _MAX_EMISSIONS:
        raise InputError(f"{count} joint states are too many for a DenseHMM of this length")

    slots = np.indices(sizes).reshape(len(sizes), -1)
    scores = graph.unary[:, np.arange(len(sizes))[:, None], slots].sum(1)
    if graph.joint is not None:
        scores = scores + graph.joint[(slice(None), *slots)][graph.joint_code]
    moves = [matrix[:size, :size].astype(float) for matrix, size in zip(used[0], sizes)]
    totals = [logsumexp(matrix, axis=1) for matrix in moves]
    edges = reduce(
        np.kron, [np.exp(matrix - total[:, None]) for matrix, total in zip(moves, totals)]
    )
    # A DenseHMM's rows, starts and ends each sum to one; what that takes out goes in the scores.
    scores[:-1] += sum(total[own] for total, own in zip(totals, slots))
    scores[0] += 2 * np.log(count)
    even = np.full(count, 1 / count, np.float32)
    fillers = [distributions.Normal([0.0], [1.0], covariance_type="diag") for _ in range(count)]
    dense = hmm.DenseHMM(fillers, edges.astype(np.float32), even, even, check_data=False)
    emissions = torch.tensor(scores[None], dtype=torch.float32)
    return Dense(dense, emissions, list(itertools.product(*adapted.states.values())))


class PomegranatePose(HeadObservation):
    """Any pomegranate distribution over a pose's miss: the pose less `share` of the direction.

    Fitting refits copies of the distributions on the labelled frames.

    Attributes:
        distributions: By role, with `object` for the rest. Over pan and tilt, or over pan alone.
    """

    observes: ClassVar = ("pan",)
    optional: ClassVar = ("tilt",)
    trained: ClassVar = ("distributions",)

    distributions: dict[str, Annotated[Any, PlainSerializer(repr)]]
    share: tuple[float, float] = (0.6, 0.4)

    def features(self, meeting: xr.Dataset) -> NDArray:
        arrays = MeetingArrays.of(meeting)
        scores = np.zeros(arrays.allowed.shape, np.float32)
        for index, role in enumerate(arrays.roles):
            distribution = self.distributions[self._key(role)]
            miss, seen = self._miss(arrays, index, distribution.d)
            if role == UNFOCUSED:
                scores[seen, index] = log_uniform(WANDER)[: distribution.d].sum()
            elif seen.any():
                scores[seen, index] = distribution.log_probability(miss[seen]).detach().numpy()
        return scores

    def log_potential(self, log_density: Array, room: Room) -> Array:
        return log_density

    def learn(self, meetings: Sequence[xr.Dataset]) -> Self:
        misses: dict[str, list[NDArray]] = {}
        for arrays in map(MeetingArrays.of, meetings):
            for index in np.flatnonzero(arrays.roles != UNFOCUSED):
                key = self._key(arrays.roles[index])
                miss, seen = self._miss(arrays, int(index), self.distributions[key].d)
                misses.setdefault(key, []).extend(miss[seen & (arrays.label == index)])
        fitted = copy.deepcopy(self.distributions)
        for key in [key for key, rows in misses.items() if len(rows) > 10]:
            fitted[key].fit(np.array(misses[key]))
        return self.replace(distributions=fitted)

    def _key(self, role: str) -> str:
        if FALLBACK_ROLE not in self.distributions:
            raise InputError(f"{self.key} needs a distribution for {FALLBACK_ROLE!r}")
        return role if role in self.distributions else FALLBACK_ROLE

    def _miss(self, arrays: MeetingArrays, candidate: int, angles: int) -> tuple[NDArray, NDArray]:
        miss = wrap(arrays.pose - np.array(self.share, "f4") * arrays.direction[:, :, candidate])
        return miss[..., :angles], np.isfinite(miss[..., :angles]).all(-1)
