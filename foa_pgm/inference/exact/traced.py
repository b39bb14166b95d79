"""The exact solvers' kernels, for arrays that JAX is tracing.

Python cannot look at their values. So a chain is never cut into pieces, and where the other solvers
would raise an error this gives NaN, or a path of -1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import attrgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..graph import Graph
from ..results import BestPath, Expectations, Marginals
from ..solver import Solver
from . import chain_kernels, joint_kernels, steps
from .independent import Independent
from .joint import Exact
from .lanes import Layout
from .semirings import LINEAR, LOG, MAX, Semiring, finite_or_zero, headroom, without_peak

_FORBIDDEN = -1e30  # In place of -inf, whose derivatives are NaN.


@dataclass(frozen=True)
class Traced(Solver):
    """Its results have JAX's arrays in place of NumPy's and of floats."""

    def best_path(self, graph: Graph) -> Any:
        path = _path(_constant(graph), MAX)
        # With no path, any labelling scores what the best would: NaN, or -inf.
        score = self.score(graph, path.clip(0))
        return BestPath(path, score, _method(graph))

    def marginals(self, graph: Graph) -> Any:
        probs, log_total = _marginals(_arrays(graph))
        return Marginals(probs, log_total, _method(graph))

    def filtered(self, graph: Graph, leaving: Any = None) -> Any:
        graph, leaving = _arrays(graph), 0 if leaving is None else leaving
        if graph.joint is None:
            log_total, probs = _each_chain(graph, chain_kernels.filtered, LOG)
            probs = jax.nn.softmax(jnp.log(probs) - leaving)
        else:
            readout = jnp.zeros_like(graph.joint) - leaving
            log_total, probs = _summed(
                graph, lambda done: (done.log_total, done.layout.join(done.probs)), readout
            )
        probs, total = _unless_broken(graph, log_total, probs)
        return Marginals(probs, total, _method(graph))

    def log_likelihood(self, graph: Graph) -> Any:
        return _log_likelihood(_arrays(graph))

    def expectations(self, graph: Graph) -> Any:
        return _expectations(_arrays(graph))

    def sample(self, graph: Graph, count: int, seed: int) -> Any:
        graph = _constant(graph)
        noise = jax.random.gumbel(jax.random.key(seed), (count, *graph.unary.shape), graph.dtype)
        return lax.map(partial(_path, graph, LOG), noise)

    def score(self, graph: Graph, path: Any) -> Any:
        graph = _arrays(graph)
        is_valid = _is_valid(graph) & (path >= 0).all() & (path < graph.unary.shape[2]).all()
        return jnp.where(is_valid, graph.score(path), jnp.nan)


class _ForwardPass:
    """As `forward_pass.ForwardPass`, over the whole graph."""

    def __init__(self, graph: Graph, ring: Semiring, readout: Array | None = None) -> None:
        frames, sizes = len(graph.unary), steps.Sizes(graph.joint.shape[1:])
        self.layout, self._ring = Layout.choose(frames, sizes), ring
        transition, peaks = without_peak(graph.transition, (2, 3))
        joint, joint_peaks = without_peak(graph.joint.reshape(len(graph.joint), -1), (1,))
        codes = graph.transition_code, graph.joint_code
        problem = joint_kernels.Problem.of(
            self.layout, sizes, graph.unary, (transition, joint), codes
        )
        self.problem = jax.tree.map(jnp.asarray, problem)
        if readout is not None:
            readout = without_peak(readout.reshape(joint.shape), (1,))[0]
        self.trail, summary, self.probs = _plain(joint_kernels.filter_forward)(
            ring, self.problem, readout
        )
        totals, least = summary[: self.layout.blocks].swapaxes(0, 1)
        self.log_total = totals.sum() + peaks[codes[0][1:]].sum() + joint_peaks[codes[1]].sum()
        contrast = -sum(own[:, :n, :n].min() for own, n in zip(transition.swapaxes(0, 1), sizes))
        self.needs_logs = contrast - least.min() > headroom(graph.dtype, joint.shape[1])

    def then(self, kernel: Callable, *arguments: Any) -> tuple[Array, Array]:
        return _plain(kernel)(self._ring, self.problem, self.trail, *arguments)


def _summed[R](graph: Graph, read: Callable[[_ForwardPass], R], readout: Array | None = None) -> R:
    """`read` in plain probabilities, and again in logs only if underflow could have mattered."""

    def in_logs(_: object) -> tuple[Array, R]:
        return jnp.array(False), read(_ForwardPass(graph, LOG, readout))

    # A loop of at most one turn: under `vmap`, both branches of a `cond` would always run.
    done = _ForwardPass(graph, LINEAR, readout)
    return lax.while_loop(lambda state: state[0], in_logs, (done.needs_logs, read(done)))[1]


def _plain(kernel: Any) -> Callable:
    """XLA's options can be given only to the outermost compiled function."""
    return kernel.__wrapped__


def _each_chain(graph: Graph, task: Callable, ring: Semiring, noise: Any = None) -> list[Array]:
    """The log total, the task's output as (T, K, ...), and any counts as (C, K, M, M)."""
    frames = len(graph.unary)
    plan = chain_kernels.Plan.choose(task, ring, frames)
    code = graph.transition_code if len(graph.transition) > 1 else None

    def padded(array: Any) -> Array:
        return jnp.pad(array, [(0, plan.rows(frames) - frames)] + [(0, 0)] * (array.ndim - 1))

    def one(chain: tuple[Array, Array, Array | None]) -> tuple[Array, ...]:
        unary, transition, noise = chain
        unary, own_code, noise = jax.tree.map(padded, (unary, code, noise))
        totals, output, *counts = _plain(chain_kernels.solve)(
            plan, jnp.int32(frames), unary, transition, own_code, noise
        )
        return totals[: plan.blocks(frames)].sum(), plan.in_order(output, frames), *counts

    by_chain = jax.tree.map(lambda a: a.swapaxes(0, 1), (graph.unary, graph.transition, noise))
    totals, *outputs = lax.map(one, by_chain)
    return [totals.sum(), *(output.swapaxes(0, 1) for output in outputs)]


@partial(jax.jit, static_argnums=1)
def _path(graph: Graph, ring: Semiring, noise: Array | None = None) -> Array:
    if graph.joint is None:
        log_total, path = _each_chain(graph, chain_kernels.path, ring, noise)
    else:
        done = _ForwardPass(graph, ring)
        in_lanes = None if noise is None else done.layout.split(noise)
        path = done.layout.join(done.then(joint_kernels.trace_back, in_lanes)[1])
        log_total = done.log_total
    return jnp.where(_is_valid(graph) & (log_total > -jnp.inf), path.astype(jnp.int32), -1)


@jax.custom_jvp
@jax.jit
def _log_likelihood(graph: Graph) -> Array:
    if graph.joint is None:
        return _unless_broken(graph, _each_chain(graph, chain_kernels.filtered, LOG)[0])[-1]
    return _unless_broken(graph, _summed(graph, attrgetter("log_total")))[-1]


@jax.custom_jvp
@jax.jit
def _marginals(graph: Graph) -> tuple[Array, ...]:
    def read(done: _ForwardPass) -> tuple[Array, Array]:
        return done.log_total, done.layout.join(done.then(joint_kernels.smooth)[1])

    if graph.joint is None:
        return _unless_broken(graph, *_each_chain(graph, chain_kernels.marginals, LOG))
    return _unless_broken(graph, *_summed(graph, read))


@jax.custom_jvp
@jax.jit
def _expectations(graph: Graph) -> Any:
    def read(done: _ForwardPass) -> tuple[Array, ...]:
        backward, probs = done.then(joint_kernels.smooth)
        moves, states = done.then(joint_kernels.count_uses, backward)
        return done.log_total, done.layout.join(probs), moves, states.reshape(graph.joint.shape)

    if graph.joint is None:
        log_total, probs, moves = _each_chain(graph, chain_kernels.expectations, LOG)
        return Expectations(*_unless_broken(graph, log_total, probs, moves, None))
    return Expectations(*_unless_broken(graph, *_summed(graph, read)))


@_log_likelihood.defjvp
def _gradient_from_counts(primals: tuple[Graph], tangents: tuple[Graph]) -> tuple[Any, Any]:
    *counts, log_total = _expectations(*primals)
    terms = jax.tree.map(
        lambda count, change: jnp.where(count == 0, 0, count * change).sum(),
        tuple(counts),
        tangents[0][:3],
    )
    return log_total, sum(jax.tree.leaves(terms))


@_expectations.defjvp
def _change_of_counts(primals: tuple[Graph], tangents: tuple[Graph]) -> tuple[Any, Any]:
    """Lanes stop once their values agree, whatever their derivatives do, so this uses none."""
    (graph,), (change,) = primals, tangents
    counted = jax.value_and_grad(lambda arrays: _frame_by_frame(Graph._make(arrays + graph[3:])))
    log_total, counts = jax.jvp(counted, (graph[:3],), (change[:3],))[1]
    return _expectations(graph), Expectations._make((*counts, log_total))


@_marginals.defjvp
def _change_of_marginals(primals: tuple[Graph], tangents: tuple[Graph]) -> tuple[Any, Any]:
    values, changes = _change_of_counts(primals, tangents)
    return (values.probs, values.log_likelihood), (changes.probs, changes.log_likelihood)


def _frame_by_frame(graph: Graph) -> Array:
    """log Z by a plain scan, which JAX can differentiate any number of times."""
    graph = Graph._make(jax.tree.map(lambda array: array.clip(_FORBIDDEN), graph[:3]) + graph[3:])
    _, chains, slots = graph.unary.shape
    sizes = steps.Sizes([slots] if graph.joint is None else graph.joint.shape[1:])

    @jax.checkpoint
    def step(alpha: Array, now: tuple[Array, ...]) -> tuple[Array, Array]:
        unary, transition_code, joint_code, is_first = now
        moves = jnp.where(is_first, 0, graph.transition[transition_code]) + unary[:, None]
        if graph.joint is None:
            moves, joint = jnp.moveaxis(moves, 0, -1)[None], None
        else:
            moves, joint = moves[..., None], graph.joint[joint_code].reshape(-1, 1)
        alpha = steps.forward(LOG, alpha, steps.Frame(sizes, moves, moves, joint))[0]
        mass = steps.total(LOG, alpha, sizes)
        return alpha - finite_or_zero(mass), mass.sum()

    states = int(np.prod(sizes))
    uniform = jnp.full((states, chains if graph.joint is None else 1), -np.log(states), graph.dtype)
    is_first = jnp.arange(len(graph.unary)) == 0
    return lax.scan(step, uniform, (graph.unary, *graph[3:], is_first))[1].sum()


def _arrays(graph: Graph) -> Graph:
    potentials = jax.tree.map(lambda array: jnp.asarray(array, graph.dtype), graph[:3])
    return Graph(*potentials, *map(jnp.asarray, graph[3:]))


def _constant(graph: Graph) -> Graph:
    return lax.stop_gradient(_arrays(graph))


def _method(graph: Graph) -> Any:
    return (Independent if graph.joint is None else Exact).method


def _is_valid(graph: Graph) -> Any:
    checks = [(array < jnp.inf).all() for array in jax.tree.leaves(graph[:3])]
    for code, tables in zip(graph[3:], graph[1:3]):
        if tables is not None:
            checks.append(((code >= 0) & (code < len(tables))).all())
    return reduce(jnp.logical_and, checks)


def _unless_broken(graph: Graph, log_total: Array, *results: Array | None) -> tuple[Any, ...]:
    """The `results`, which are NaN also if nothing is possible, and then the total."""
    log_total = jnp.where(_is_valid(graph), log_total, jnp.nan)
    return *jax.tree.map(lambda a: jnp.where(log_total > -jnp.inf, a, jnp.nan), results), log_total
