"""A stretch of a graph laid out in lanes, and its forward pass."""

import jax
import numpy as np
from numpy.typing import NDArray

from ..graph import Graph, ImpossibleError
from . import joint_kernels as kernels
from .lanes import Layout, pad_to_bucket
from .semirings import LINEAR, LOG, Semiring, headroom
from .steps import Sizes


class Chain:
    """A graph with a joint table as one chain, with each table's peak taken out."""

    def __init__(self, graph: Graph) -> None:
        self.unary, self.codes = graph.unary, [graph.transition_code, graph.joint_code]
        self.sizes = _sizes(graph)
        transition, peaks = _without_peak(graph.transition, (2, 3))
        joint, joint_peaks = _without_peak(self.used(graph.joint), (1,))
        self.contrast = _contrasts(transition).sum(1).max()
        self.tables = [table.astype(graph.dtype) for table in (transition, joint)]
        uses = np.bincount(graph.transition_code[1:], minlength=len(transition))
        self.offset = uses @ peaks.sum(1) + joint_peaks[graph.joint_code].sum()

    def used(self, tables: NDArray) -> NDArray:
        """(D, M ** K) as (D, S), without the states that hold a slot of padding."""
        whole = tables.reshape(-1, *[self.unary.shape[2]] * len(self.sizes))
        return whole[:, *map(slice, self.sizes)].reshape(len(whole), -1)

    def padded(self, tables: NDArray) -> NDArray:
        """The inverse of `used`, with zeros."""
        unused = [(0, self.unary.shape[2] - size) for size in self.sizes]
        return np.pad(tables.reshape(-1, *self.sizes), [(0, 0), *unused])


class Run:
    """The forward pass over the frames `span`, of which it answers for `own`."""

    def __init__(
        self, chain: Chain, ring: Semiring, span: range, own: range, readout: NDArray | None = None
    ) -> None:
        self.span, self._own = span, slice(own.start - span.start, own.stop - span.start)
        self.layout = layout = Layout.choose(len(span), chain.sizes)
        fresh, real = np.zeros((2, layout.lanes * layout.blocks * layout.block_length), bool)
        fresh[0] = fresh[len(span) :] = True
        real[self._own] = True
        rows, dtype = slice(span.start, span.stop), chain.tables[0].dtype
        codes = [
            layout.split(c[rows]) if len(t) > 1 else None for c, t in zip(chain.codes, chain.tables)
        ]
        inputs = kernels.Inputs(
            layout.split(chain.unary[rows], dtype), *codes, *map(layout.split, (fresh, real))
        )
        self.problem = kernels.Problem(
            inputs, np.int32(layout.blocks), chain.sizes, *map(pad_to_bucket, chain.tables)
        )
        if readout is not None:
            readout = _without_peak(
                np.resize(
                    chain.used(readout) if readout.size > 1 else readout, self.problem.joint.shape
                ),
                (1,),
            )[0].astype(dtype)

        # Plain probabilities are several times faster than logs, but flush tiny values to zero.
        # A lost value could later grow by at most the transitions' contrast over the frame's mass.
        room = headroom(dtype, self.problem.joint.shape[1])
        self.ring = LOG if ring is LINEAR and chain.contrast > room else ring
        least = self._filter(readout)
        if self.ring is LINEAR and chain.contrast - least > room:
            self.ring = LOG
            least = self._filter(readout)
        if least == -np.inf:
            frame = span.start + np.isneginf(layout.join(self.trail.log_mass)).argmax()
            raise ImpossibleError(int(frame))

    def _filter(self, readout: NDArray | None) -> float:
        """Returns the least log mass of a frame."""
        self.trail, summary, self.probs = kernels.filter_forward(self.ring, self.problem, readout)
        totals, least = np.asarray(summary)[: self.layout.blocks].swapaxes(0, 1)
        self.log_total = totals.sum(dtype=np.float64)
        return least.min()

    def own(self, lanes: jax.Array) -> NDArray:
        """A kernel's output for each frame that it answers for."""
        return self.layout.join(lanes)[self._own]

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
    return Sizes((reached.shape[1] - reached[:, ::-1].argmax(1)).tolist())


def _contrasts(lowered: NDArray) -> NDArray:
    """The range (C, K) of each matrix. Slots that no move enters or leaves are only padding."""
    contrasts = -lowered.min((2, 3))
    if contrasts.max() < np.inf:
        return contrasts
    allowed = lowered.max(0)
    live = np.maximum(allowed.max(1), allowed.max(2)) > -np.inf
    return -lowered.min((2, 3), where=live[:, :, None] & live[:, None, :], initial=0)


def _without_peak(tables: NDArray, axes: tuple[int, ...]) -> tuple[NDArray, NDArray]:
    peak = tables.max(axes, keepdims=True)
    peak[peak == -np.inf] = 0
    return tables - peak, peak.squeeze(axes).astype(np.float64)
