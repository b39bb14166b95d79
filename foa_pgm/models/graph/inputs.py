"""The features that a meeting gives its factors, padded so that meetings share compiled code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from foa_pgm.data.meeting import possible_targets
from foa_pgm.inference import pad_to_bucket

from .factor import Factor, Features, Joint, Observation, Transition, Unary
from .memory import recalled
from .room import Room
from .states import StateSpace


class Rows(NamedTuple):
    """Some factors' features by key. One that never varies has a single row."""

    features: dict[str, Features]
    numbers: NDArray  # 0, 1, 2, ... for each row


class EvidenceInputs(NamedTuple):
    """The observation factors have a row for every frame."""

    room: Room
    states: StateSpace
    frames: Rows


class Steps(NamedTuple):
    """Which normalisers are needed, where each step is normalised."""

    contexts: NDArray  # (X, 3): a step's unary, transition and joint row. The first is frame 0's.
    following: NDArray  # (T,): the context of the next step; X after the last frame.
    tables: NDArray  # (D, 2): a frame's joint row, and the context that follows it.


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class PriorInputs:
    """The priors have a row for each distinct value of their features.

    Attributes:
        possible: (unary rows, N, M): the states whose targets are present.
        unary_row: (T,).
        steps: None where the graph is normalised as a whole.
        has_table: Whether the joint factors make a table, and not a `Coupling`.
    """

    room: Room
    states: StateSpace
    unary: Rows
    transition: Rows
    joint: Rows
    possible: NDArray
    unary_row: NDArray
    steps: Steps | None
    has_table: bool = field(metadata={"static": True})


class Codes(NamedTuple):
    """What each frame uses."""

    rows: NDArray  # (T, 3): its unary, transition and joint row.
    table: NDArray  # (T,): its entry of the joint potentials.


def evidence_inputs(
    factors: Sequence[Factor], frames: xr.Dataset, room: Room, states: StateSpace
) -> EvidenceInputs:
    def padded(array: NDArray) -> NDArray:
        return pad_to_bucket(array) if array.strides[0] else array[:1]

    features = jax.tree.map(padded, _features(factors, Observation, frames, room))
    rows = Rows(features, pad_to_bucket(np.arange(frames.sizes["time"])))
    return jax.device_put(EvidenceInputs(room, states, rows))


def prior_inputs(
    factors: Sequence[Factor],
    frames: xr.Dataset,
    room: Room,
    states: StateSpace,
    per_step: bool,
    has_table: bool,
) -> tuple[PriorInputs, Codes]:
    possible = states.possible(possible_targets(frames))
    nothing = possible[:, :0]
    unary, unary_row, first = _distinct_rows(_features(factors, Unary, frames, room), possible)
    moves, moves_row, _ = _distinct_rows(_features(factors, Transition, frames, room), nothing)
    joint, joint_row, _ = _distinct_rows(_features(factors, Joint, frames, room), nothing)
    steps, codes = None, Codes(np.column_stack([unary_row, moves_row, joint_row]), joint_row)
    if per_step:
        steps, table = _steps(codes.rows)
        codes = codes._replace(table=table) if has_table else codes
    inputs = PriorInputs(
        room,
        states,
        unary,
        moves,
        joint,
        possible[first],
        pad_to_bucket(unary_row),
        steps,
        has_table,
    )
    return jax.device_put(inputs), codes


def _steps(rows: NDArray) -> tuple[Steps, NDArray]:
    """With each frame's table, which holds the normaliser of the step after it."""
    first, context = _distinct([rows, np.arange(len(rows)) == 0])
    contexts = pad_to_bucket(rows[first])
    following = np.append(context[1:], len(contexts))
    pairs = np.column_stack([rows[:, 2], following])
    first, table = _distinct([pairs])
    return Steps(contexts, pad_to_bucket(following), pad_to_bucket(pairs[first])), table


def _features(
    factors: Sequence[Factor], kind: type, frames: xr.Dataset, room: Room
) -> dict[str, Features]:
    def checked(factor: Factor, leaf: ArrayLike) -> NDArray:
        array = np.asarray(leaf)
        if array.shape[:1] != (frames.sizes["time"],):
            raise ValueError(f"{factor.key}.features must give arrays with time first")
        own = array if array.strides[0] else array[:1]
        if array.dtype.kind == "f" and np.isnan(own).any():
            raise ValueError(f"{factor.key}.features gave NaN; replace missing values there")
        own = own.astype(jax.dtypes.canonicalize_dtype(own.dtype), copy=False)
        return np.broadcast_to(own, array.shape)

    def of(factor: Factor) -> Features:
        # Labels must not leak into what is scored, so a factor sees them only by saying so.
        hidden = {"label"} - set(factor.observes)
        features = factor.features(frames.drop_vars(hidden, errors="ignore"))
        return recalled(factor, jax.tree.map(partial(checked, factor), features), room)

    return {factor.key: of(factor) for factor in factors if isinstance(factor, kind)}


def _distinct_rows(features: dict[str, Features], also: NDArray) -> tuple[Rows, NDArray, NDArray]:
    """With each frame's row, and each row's first frame. Frames may differ in `also` alone."""
    first, row = _distinct([*jax.tree.leaves(features), also])
    first = pad_to_bucket(first)
    return Rows(jax.tree.map(lambda a: a[first], features), np.arange(len(first))), row, first


def _distinct(arrays: Sequence[NDArray]) -> tuple[NDArray, NDArray]:
    """The first of each set of equal frames, in order, and each frame's index among them."""
    varying = [a for a in arrays if a.size and a.strides[0]]
    columns = [np.ascontiguousarray(a).reshape(len(a), -1).view(np.uint8) for a in varying]
    rows = np.column_stack([*columns, np.zeros(len(arrays[0]), np.uint8)])
    code = pd.factorize(rows.view(f"S{rows.shape[1]}")[:, 0].astype(object))[0]
    return np.unique(code, return_index=True)[1], code
