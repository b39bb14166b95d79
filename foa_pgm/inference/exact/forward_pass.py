"""A stretch of a graph laid out in lanes, and its forward pass."""

import jax
import numpy as np
from numpy.typing import NDArray

from ..graph import Graph, ImpossibleError
from . import joint_kernels as kernels
from .lanes import Layout, pad_to_bucket
from .semirings import LINEAR, LOG, Semiring, headroom, without_peak
from .steps import Sizes


class JointChain:
    """A graph with a joint table as one chain, with each table's peak taken out."""

    def __init__(self, graph: Graph) -> None:
        self.unary, self.codes = graph.unary, [graph.transition_code, graph.joint_code]
        self.sizes, self._shape = _sizes(graph), graph.joint.shape
        transition, peaks = without_peak(graph.transition, (2, 3))
        joint, joint_peaks = without_peak(self.flat(graph.joint), (1,))
        self.contrast = _contrasts(transition).sum(1).max()
        self.tables = [table.astype(graph.dtype) for table in (transition, joint)]
        uses = np.bincount(graph.transition_code[1:], minlength=len(transition))
        self.offset = uses @ peaks.sum(1, float) + joint_peaks[graph.joint_code].sum(dtype=float)

    def flat(self, tables: NDArray) -> NDArray:
        """Joint tables as (D, S), without the states that hold a slot of padding."""
        return tables[:, *map(slice, self.sizes)].reshape(len(tables), -1)

    def as_tables(self, flat: NDArray) -> NDArray:
        """The inverse of `flat`, with zeros."""
        count, *shape = self._shape
        unused = [(0, whole - size) for whole, size in zip(shape, self.sizes)]
        return np.pad(flat[:count].reshape(count, *self.sizes), [(0, 0), *unused])


class ForwardPass:
    """The forward pass over the frames `span`, of which it answers for `own`."""

    def __init__(
        self,
        chain: JointChain,
        ring: Semiring,
        span: range,
        own: range,
        readout: NDArray | None = None,
    ) -> None:
        self.span, self._own = span, slice(own.start - span.start, own.stop - span.start)
        self.layout = layout = Layout.choose(len(span), chain.sizes)
        rows, tables = slice(span.start, span.stop), chain.tables
        codes = [code[rows] for code in chain.codes]
        problem = kernels.Problem.of(
            layout, chain.sizes, chain.unary[rows], tables, codes, self._own
        )
        self.problem = problem._replace(
            transition=pad_to_bucket(problem.transition), joint=pad_to_bucket(problem.joint)
        )
        dtype = tables[0].dtype
        if readout is not None:
            readout = pad_to_bucket(without_peak(chain.flat(readout), (1,))[0].astype(dtype))

        # Plain probabilities are several times faster than logs, but flush tiny values to zero.
        # A lost value could later grow by at most the transitions' contrast over the frame's mass.
        room = headroom(dtype, self.problem.joint.shape[1])
        self.ring = LOG if ring is LINEAR and chain.contrast > room else ring
        least = self._filter(readout)
        if self.ring is LINEAR and chain.contrast - least > room:
            self.ring = LOG
            least = self._filter(readout)
        if least == -np.inf:
            frame = span.start + np.isneginf(layout.join(np.asarray(self.trail.log_mass))).argmax()
            raise ImpossibleError(int(frame))

    def _filter(self, readout: NDArray | None) -> float:
        """Returns the least log mass of a frame."""
        self.trail, summary, self.probs = kernels.filter_forward(self.ring, self.problem, readout)
        totals, least = np.asarray(summary)[: self.layout.blocks].swapaxes(0, 1)
        self.log_total = totals.sum(dtype=np.float64)
        return least.min()

    def own(self, lanes: jax.Array) -> NDArray:
        """A kernel's output for each frame that it answers for."""
        return self.layout.join(np.asarray(lanes))[self._own]

    def message(self, messages: jax.Array, frame: int) -> NDArray:
        """The log of what enters the block that holds a frame of the chain."""
        lane, block = divmod(
            (frame - self.span.start) // self.layout.block_length, self.layout.blocks
        )
        message = np.asarray(messages)[block, ..., lane]
        return np.log(message.clip(1e-35)) if self.ring is LINEAR else message


def _sizes(graph: Graph) -> Sizes:
    """Up to each person's last slot that the first frame or any move can reach."""
    reached = np.maximum(graph.unary[0], graph.transition.max((0, 2))) > -np.inf
    sizes = reached.shape[1] - reached[:, ::-1].argmax(1)
    return Sizes(np.minimum(sizes, graph.joint.shape[1:]).tolist())


def _contrasts(lowered: NDArray) -> NDArray:
    """The range (C, K) of each matrix. Slots that no move enters or leaves are only padding."""
    contrasts = -lowered.min((2, 3))
    if contrasts.max() < np.inf:
        return contrasts
    allowed = lowered.max(0)
    live = np.maximum(allowed.max(1), allowed.max(2)) > -np.inf
    return -lowered.min((2, 3), where=live[:, :, None] & live[:, None, :], initial=0)
