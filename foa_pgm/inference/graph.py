"""The log-potentials that every method takes, and their checks."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike, NDArray

from .exact.lanes import check_memory

_LARGEST = np.finfo(np.float32).max  # Any more is +inf to the kernels.


class ImpossibleError(ValueError):
    """No labelling has a finite score."""

    def __init__(self, frame: int) -> None:
        super().__init__(f"every labelling is forbidden (-inf) by frame {frame}")
        self.frame = frame


class NotFiniteError(ValueError):
    """A potential is NaN or +inf."""


class Coupling(NamedTuple):
    """Joint terms without their table, for each of the D values of `joint_code`.

    Attributes:
        targets: (K, M): which target each slot stands for; -1 where looks are never shared.
        by_size: (D, K): for each size, from 1, of the largest group on one target.
        pairs: (D, K, K, M, M), with [a, b] the transpose of [b, a] and 0 where a is b; or None.
        prior: (T, K, M), to normalise each step over joint states, given the state before. It is
            the priors' part of `unary`, which already holds each chain's own normaliser.
    """

    targets: Any
    by_size: Any
    pairs: Any = None
    prior: Any = None


class Graph(NamedTuple):
    """Log-potentials over T frames, K chains and M slots; -inf forbids.

    Attributes:
        unary: (T, K, M). Frame 0 includes any initial distribution.
        transition: (K, M, M) from row to column, or (C, K, M, M) with `transition_code`.
        joint: (M,) * K, or (D,) + (M,) * K with `joint_code`, or None for independent chains.
            An axis may leave out the last slots if `unary` always forbids them.
            A `Coupling` in its place needs no table, and is solved approximately.
        transition_code: (T,). Entry t picks the matrices that lead *into* frame t, so entry 0
            has no effect.
        joint_code: (T,). Entry t picks the table for frame t.
    """

    unary: NDArray
    transition: NDArray
    joint: Any
    transition_code: NDArray
    joint_code: NDArray

    @property
    def dtype(self) -> np.dtype:
        """What inference computes in."""
        given = np.promote_types(self.unary.dtype, self.transition.dtype)
        return jax.dtypes.canonicalize_dtype(given)

    def with_equal_tables_shared(self) -> Self:
        """One transition is several times faster than a choice of equal ones, but has one count."""
        if len(self.transition) == 1 or (self.transition != self.transition[0]).any():
            return self
        code = np.zeros_like(self.transition_code)
        return self._replace(transition=self.transition[:1], transition_code=code)

    def score(self, path: NDArray) -> Any:
        """The summed log-potentials of the slots `path` (T, K)."""
        if isinstance(self.joint, Coupling):
            raise ValueError("a Coupling has no exact score")
        frames, chains = np.ogrid[: path.shape[0], : path.shape[1]]
        terms = [
            self.unary[frames, chains, path],
            self.transition[self.transition_code[1:, None], chains, path[:-1], path[1:]],
        ]
        if self.joint is not None:
            within = path.clip(max=np.array(self.joint.shape[1:]) - 1)
            terms.append(self.joint[self.joint_code, *within.T])
        return sum(term.sum(dtype=None if is_traced(term) else np.float64) for term in terms)

    @classmethod
    def checked(
        cls,
        unary: ArrayLike,
        transition: ArrayLike,
        joint: ArrayLike | Coupling | None = None,
        transition_code: ArrayLike | None = None,
        joint_code: ArrayLike | None = None,
    ) -> Self:
        """Check the arrays, and give each table a code even where it has only one entry.

        Of traced arrays only the shapes can be checked.
        """
        unary = checked_potentials("unary", unary)
        if unary.ndim != 3 or unary.size == 0:
            raise ValueError(f"unary must have shape (T, K, M), none of them 0, not {unary.shape}")
        frames, chains, slots = unary.shape
        transition, transition_code = _coded(
            "transition", transition, transition_code, (chains, slots, slots), frames
        )
        if isinstance(joint, Coupling):
            for name in ("by_size", "pairs", "prior"):
                if (values := getattr(joint, name)) is not None:
                    checked_potentials(name, values)
            joint_code = _checked_code("joint_code", joint_code, frames, len(joint.by_size))
        elif joint is None:
            joint_code = np.zeros(frames, np.int32)
        else:
            shape = _joint_shape(unary, np.shape(joint))
            check_memory(frames, shape, 1 if joint_code is None else np.shape(joint)[0])
            joint, joint_code = _coded("joint", joint, joint_code, shape, frames)
        return cls(unary, transition, joint, transition_code, joint_code)


def is_traced(*arrays: object) -> bool:
    return any(isinstance(array, jax.core.Tracer) for array in arrays)


def checked_potentials(name: str, values: Any) -> NDArray:
    if is_traced(values):
        return values.astype(jnp.result_type(values, jnp.float32))
    array = np.asarray(values)
    if array.dtype not in (np.float32, np.float64):
        array = array.astype(np.float64)
    if not array.max(initial=0) <= _LARGEST:
        raise NotFiniteError(f"{name} holds NaN or +inf; 0 is no evidence, and -inf forbids")
    return array


def checked_indices(name: str, values: Any, shape: tuple[int, ...], count: int) -> NDArray:
    array = values if is_traced(values) else np.asarray(values)
    if array.shape != shape or array.dtype.kind not in "iub":
        raise ValueError(f"{name} must be integers of shape {shape}, not {array.shape}")
    if not is_traced(array) and (array.min() < 0 or array.max() >= count):
        raise ValueError(f"{name} must lie between 0 and {count - 1}")
    return array.astype(np.int32)


def _checked_code(name: str, code: ArrayLike | None, frames: int, tables: int) -> NDArray:
    if code is None:
        return np.zeros(frames, np.int32)
    return checked_indices(name, code, (frames,), tables)


def _joint_shape(unary: NDArray, given: tuple[int, ...]) -> tuple[int, ...]:
    """The last axes of `given` if they leave out only what is forbidden, and else all slots."""
    _, chains, slots = unary.shape
    sizes = given[-chains:]
    is_whole = len(sizes) == chains and all(
        size <= slots and (is_traced(unary) or (unary[:, chain, size:] == -np.inf).all())
        for chain, size in enumerate(sizes)
    )
    return sizes if is_whole else (slots,) * chains


def _coded(
    name: str, values: ArrayLike, code: ArrayLike | None, shape: tuple[int, ...], frames: int
) -> tuple[NDArray, NDArray]:
    given = checked_potentials(name, values)
    tables = given[None] if code is None else given
    if tables.shape[1:] != shape:
        raise ValueError(
            f"{name} must have shape {shape}, or one more leading axis together with "
            f"{name}_code; got {given.shape}"
        )
    return tables, _checked_code(f"{name}_code", code, frames, len(tables))
