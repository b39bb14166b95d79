"""A graph laid out in lanes, and its forward pass, from which every exact answer is read."""

import math

import jax
import numpy as np
from numpy.typing import NDArray

from . import kernels
from .graph import Graph, ImpossibleError
from .lanes import Layout, pad_to_bucket
from .semirings import LINEAR, LOG, Semiring


class Run:
    """A graph in lanes, after its forward pass."""

    def __init__(
        self, graph: Graph, ring: Semiring = LINEAR, readout: NDArray | None = None
    ) -> None:
        self.frames, self.people, _ = graph.unary.shape
        self.independent = graph.joint is None
        self.method = "independent chains" if self.independent else "exact joint"
        contrasts = _contrasts(graph.transition)
        contrast = contrasts.max() if self.independent else contrasts.sum(1).max()
        graph = _end_to_end(graph) if self.independent else graph
        self.layout, self.problem, offset = _prepare(graph, self.frames)
        if readout is not None:
            tables = np.resize(readout, self.problem.joint.shape)
            readout = _without_peak(tables, (1,))[0].astype(self.problem.joint.dtype)

        # Plain probabilities are several times faster than logs, but flush tiny values to zero.
        # A lost value could later grow by at most the transitions' contrast over the frame's mass.
        number = np.finfo(self.problem.joint.dtype)
        headroom = math.log(100 * number.eps / self.problem.joint.shape[1]) - math.log(number.tiny)
        self.ring = LOG if ring is LINEAR and contrast > headroom else ring
        log_mass = self._filter(readout)
        if self.ring is LINEAR and contrast - log_mass.min() > headroom:
            self.ring = LOG
            log_mass = self._filter(readout)

        if np.isneginf(log_mass).any():
            raise ImpossibleError(int(np.isneginf(log_mass).argmax()) % self.frames)
        self.log_total = float(offset + self.peak + log_mass.sum(dtype=np.float64))

    def _filter(self, readout: NDArray | None) -> NDArray:
        self.trail, peaks, self.probs = kernels.filter_forward(self.ring, self.problem, readout)
        self.peak = self.layout.join(peaks).sum(dtype=np.float64)
        return self.layout.join(self.trail.log_mass)

    def by_person(self, lanes: jax.Array) -> NDArray:
        """A kernel's output as (T, K, ...)."""
        frames = self.layout.join(lanes)
        if self.independent:
            return frames.reshape(self.people, self.frames, *frames.shape[2:]).swapaxes(0, 1)
        return frames


def _end_to_end(graph: Graph) -> Graph:
    """Independent people as one long chain, one person after another."""
    frames, people, slots = graph.unary.shape
    return Graph(
        graph.unary.swapaxes(0, 1).reshape(-1, 1, slots),
        graph.transition.reshape(-1, 1, slots, slots),
        np.zeros((1, slots)),
        (graph.transition_code * people + np.arange(people, dtype=np.int32)[:, None]).ravel(),
        np.zeros(frames * people, np.int32),
    )


def _contrasts(transition: NDArray) -> NDArray:
    """The range (C, K) of each matrix. Slots that no move enters or leaves are only padding."""
    allowed = transition.max(0)
    live = np.maximum(allowed.max(1), allowed.max(2)) > -np.inf
    lowered, _ = _without_peak(transition, (2, 3))
    return -lowered.min((2, 3), where=live[:, :, None] & live[:, None, :], initial=0)


def _prepare(graph: Graph, chain_length: int) -> tuple[Layout, kernels.Problem, float]:
    """Lay a graph out in lanes. Each table's peak is taken out, and their sum returned."""
    assert graph.joint is not None
    frames, people, slots = graph.unary.shape
    layout = Layout.choose(frames, slots**people)
    dtype = jax.dtypes.canonicalize_dtype(np.result_type(graph.unary, graph.transition))

    index = np.arange(layout.lanes * layout.blocks * layout.block_length)
    fresh = (index % chain_length == 0) | (index >= frames)
    unary = graph.unary.astype(dtype, copy=False)
    per_frame = unary, graph.transition_code, graph.joint_code, fresh, index < frames
    inputs = kernels.Inputs(*jax.device_put([layout.split(array) for array in per_frame]))

    transition, transition_peak = _without_peak(graph.transition, (2, 3))
    joint, joint_peak = _without_peak(graph.joint.reshape(len(graph.joint), -1), (1,))
    offset = (
        transition_peak.sum(1)[graph.transition_code[~fresh[:frames]]].sum()
        + joint_peak[graph.joint_code].sum()
    )
    tables = jax.device_put([pad_to_bucket(table.astype(dtype)) for table in (transition, joint)])
    problem = kernels.Problem(inputs, jax.device_put(np.int32(layout.blocks)), *tables)
    return layout, problem, offset


def _without_peak(tables: NDArray, axes: tuple[int, ...]) -> tuple[NDArray, NDArray]:
    peak = np.nan_to_num(tables.max(axes, keepdims=True), neginf=0)
    return tables - peak, peak.squeeze(axes).astype(np.float64)
