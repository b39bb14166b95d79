"""The log-potentials that every method takes, and their checks."""

from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import ArrayLike, NDArray

from .approximate.coupling import Coupling
from .exact.lanes import check_memory

_LARGEST = np.finfo(np.float32).max


class ImpossibleError(ValueError):
    """No labelling has a finite score."""

    def __init__(self, frame: int) -> None:
        super().__init__(f"every labelling is forbidden (-inf) by frame {frame}")
        self.frame = frame


class NotFiniteError(ValueError):
    """A potential is NaN or +inf."""


class Graph(NamedTuple):
    """Log-potentials over T frames, K people and M slots; -inf forbids.

    Attributes:
        unary: (T, K, M). Frame 0 includes any initial distribution.
        transition: (K, M, M) from row to column, or (C, K, M, M) with `transition_code`.
        joint: (M,) * K, or (D,) + (M,) * K with `joint_code`, or None for independent people.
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

    def with_equal_tables_shared(self) -> Graph:
        """One transition is several times faster than a choice of equal ones, but has one count."""
        if len(self.transition) == 1 or (self.transition != self.transition[0]).any():
            return self
        code = np.zeros_like(self.transition_code)
        return self._replace(transition=self.transition[:1], transition_code=code)

    @classmethod
    def checked(
        cls,
        unary: ArrayLike,
        transition: ArrayLike,
        joint: ArrayLike | None = None,
        transition_code: ArrayLike | None = None,
        joint_code: ArrayLike | None = None,
    ) -> Graph:
        """Check the arrays, and give each table a code even where it has only one entry."""
        unary = checked_potentials("unary", unary)
        if unary.ndim != 3 or unary.size == 0:
            raise ValueError(f"unary must have shape (T, K, M), none of them 0, not {unary.shape}")
        frames, people, slots = unary.shape
        transition, transition_code = _coded(
            "transition", transition, transition_code, (people, slots, slots), frames
        )
        if joint is None:
            return cls(unary, transition, None, transition_code, np.zeros(frames, np.int32))
        if isinstance(joint, Coupling):
            code = np.zeros(frames, np.int32) if joint_code is None else joint_code
            for name in ("by_size", "pairs", "prior"):
                if (values := getattr(joint, name)) is not None:
                    checked_potentials(name, values)
            tables = len(joint.by_size)
            return cls(
                unary,
                transition,
                joint,
                transition_code,
                _indices("joint_code", code, (frames,), tables),
            )
        check_memory(frames, people, slots, 1 if joint_code is None else np.shape(joint)[0])
        joint, joint_code = _coded("joint", joint, joint_code, (slots,) * people, frames)
        return cls(unary, transition, joint, transition_code, joint_code)


def score(
    path: ArrayLike,
    unary: ArrayLike,
    transition: ArrayLike,
    joint: ArrayLike | None = None,
    transition_code: ArrayLike | None = None,
    joint_code: ArrayLike | None = None,
) -> float:
    """The summed log-potentials of one labelling: `path` (T, K) holds slots."""
    graph = Graph.checked(unary, transition, joint, transition_code, joint_code)
    path = _indices("path", path, graph.unary.shape[:2], graph.unary.shape[2])
    people = np.arange(path.shape[1])
    terms = [
        np.take_along_axis(graph.unary, path[..., None], axis=2),
        graph.transition[graph.transition_code[1:, None], people, path[:-1], path[1:]],
    ]
    if isinstance(graph.joint, Coupling):
        raise ValueError("a Coupling has no exact score")
    if graph.joint is not None:
        terms.append(graph.joint[(graph.joint_code, *path.T)])
    return float(sum(term.sum(dtype=np.float64) for term in terms))


def checked_potentials(name: str, values: ArrayLike) -> NDArray:
    array = np.asarray(values)
    if array.dtype not in (np.float32, np.float64):
        array = array.astype(np.float64)
    # The kernels would drop a NaN, and compute in float32, where more than its largest is +inf.
    if not array.max(initial=0) <= _LARGEST:
        raise NotFiniteError(f"{name} holds NaN or +inf; 0 is no evidence, and -inf forbids")
    return array


def _indices(name: str, values: ArrayLike, shape: tuple[int, ...], count: int) -> NDArray:
    array = np.asarray(values)
    if array.shape != shape or array.dtype.kind not in "iub":
        raise ValueError(f"{name} must be integers of shape {shape}, not {array.shape}")
    if array.min() < 0 or array.max() >= count:
        raise ValueError(f"{name} must lie between 0 and {count - 1}")
    return array.astype(np.int32)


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
    if code is None:
        return tables, np.zeros(frames, np.int32)
    return tables, _indices(f"{name}_code", code, (frames,), len(tables))
