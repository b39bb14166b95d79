"""A model's factors over one meeting: everything that does not depend on parameters."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm import inference
from foa_pgm.data.meeting import RECORDED, edges_of, in_room
from foa_pgm.data.timeline import frame_of, middles
from foa_pgm.errors import InputError, suggest, warn
from foa_pgm.inference import Approximate, Coupling, Exact, Independent, Solver
from foa_pgm.inference.approximate.messages import check_pairs
from foa_pgm.inference.graph import is_traced

from .factor import Count, Factor, GroupChain, Joint, Observation, Pairwise
from .inputs import EvidenceInputs, evidence_inputs, prior_inputs
from .potentials import Priors
from .room import Room
from .states import StateSpace

type Method = Literal["auto", "exact", "approximate"] | Solver
_EXACT_STATES = 20_000  # Beyond these, exact inference is slow long before it is too large.


class NotFiniteInput(InputError):
    """A factor gave NaN or +inf."""


class MeetingGraph:
    """Its `factors` are those that apply to the meeting, which is at the model's step."""

    def __init__(
        self,
        factors: Sequence[Factor],
        frames: xr.Dataset,
        step: float,
        per_step: bool,
        method: Method = "auto",
    ) -> None:
        self.name, self.frames = frames.attrs.get("name", "meeting"), frames
        self.length, self.per_step = frames.sizes["time"], per_step
        self.factors = [factor for factor in factors if factor.applies_to(frames)]
        self._check_evidence(factors)
        self.room = Room.of(frames, step)
        self.states = StateSpace.of(self.factors, self.room)
        self.solver = _solver(method, self.factors, self.states)
        self._check_memory(tables=1)
        self.prior_inputs, self.codes = prior_inputs(
            self.factors, frames, self.room, self.states, per_step, isinstance(self.solver, Exact)
        )
        # Normalising and its gradient hold about as many copies of the tables again.
        self._check_memory(tables=2 * (int(self.codes.table.max()) + 1))

    @cached_property
    def evidence_inputs(self) -> EvidenceInputs:
        return evidence_inputs(self.factors, self.frames, self.room, self.states)

    @property
    def is_approximate(self) -> bool:
        return isinstance(self.solver, Approximate)

    def arrays(self, priors: Priors, data: Any = 0.0) -> inference.Graph:
        """The arrays of inference: the priors, with `data` added to their unary potentials."""
        unary, transition, joint = priors
        if isinstance(joint, Coupling) and joint.prior is not None:
            joint = joint._replace(prior=np.asarray(joint.prior)[: self.length])
        unary = (unary if is_traced(unary) else np.asarray(unary))[: self.length] + data
        return inference.Graph.checked(
            unary, transition, joint, self.codes.rows[:, 1], self.codes.table
        )

    def clamp(self, labels: xr.DataArray) -> NDArray:
        """(T, N, M): -inf wherever a state differs from the name that `labels` gives its frame."""
        if missing := set(self.frames["person"].values) - set(labels["person"].values):
            labels = labels.reindex(person=[*labels["person"].values, *missing], fill_value="")
        edges, times = edges_of(labels), middles(edges_of(self.frames))
        names = labels.sel(person=self.frames["person"]).transpose("time", "person").values
        outside = (times < edges[0]) | (times > edges[-1])
        names = np.where(
            outside[:, None] | ~in_room(self.frames), "", names[frame_of(times, edges)]
        )
        candidates = self.frames.indexes["candidate"]
        if unknown := set(pd.unique(names.ravel())) - {"", *candidates}:
            name = str(min(unknown))
            raise InputError(f"{self.name}: no target {name!r}; {suggest(name, candidates)}")
        chosen = candidates.get_indexer(names.ravel()).reshape(*names.shape, 1)
        fits = self.states.possible((chosen < 0) | (chosen == np.arange(len(candidates))))
        return np.where(fits, np.float32(0), np.float32(-np.inf))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Restate the refusals of inference in the meeting's own terms."""
        try:
            yield
        except inference.ImpossibleError as error:
            raise InputError(
                f"{self.name}: at {self.frames['time'].values[error.frame]:g} s nothing is left to "
                "look at. Check the labels and zero likelihoods there against who is `present`"
            ) from None
        except inference.NotFiniteError as error:
            own = [f.key for f in self.factors if not type(f).__module__.startswith("foa_pgm.")]
            suspects = " and ".join(own) or "the model"
            raise NotFiniteInput(f"{self.name}: {error}; check {suspects}") from None
        except inference.TooLargeError as error:
            joint = " ".join(f"--without {f.key}" for f in self.factors if isinstance(f, Joint))
            raise InputError(
                f"{self.name}: {error}. Decode each person separately with `{joint}` "
                "(Model.without), or shorten the lists of targets with `looks_at` in scene.yaml"
            ) from None

    def _check_evidence(self, factors: Sequence[Factor]) -> None:
        wanted: list[Factor] = [f for f in factors if isinstance(f, Observation)]
        wanted = wanted or [f for f in factors if f.observes]
        if wanted and not any(f.applies_to(self.frames) for f in wanted):
            absent = (name for f in wanted for name in f.observes if name not in self.frames)
            needs = " or ".join(dict.fromkeys(absent))
            raise InputError(f"{self.name} has no {needs}, which the model observes; use another")
        known = [*RECORDED, *map(str, self.frames.variables)]
        for factor in factors:
            for name in set(factor.observes).difference(known):
                advice = suggest(name, known)
                warn(f"{self.name} has no {name!r}, so {factor.key} adds nothing; {advice}")

    def _check_memory(self, tables: int) -> None:
        with self.explaining():
            if isinstance(self.solver, Exact):
                inference.check_memory(self.length, self.states.sizes, tables)
            elif any(isinstance(factor, Pairwise | GroupChain) for factor in self.factors):
                check_pairs(self.states.sizes, tables)


def _solver(method: Method, factors: Sequence[Factor], states: StateSpace) -> Solver:
    """With no joint factor, each chain by itself is exact, whatever was asked for."""
    if not isinstance(method, Solver) and method not in ("auto", "exact", "approximate"):
        raise InputError(f"the method must be auto, exact, approximate or a solver, not {method!r}")
    joint = [factor for factor in factors if isinstance(factor, Joint)]
    if not joint:
        return Independent()
    if isinstance(method, Independent):
        raise InputError(
            f"{joint[0].key} ties people together; leave it out, or take another method"
        )
    if not all(isinstance(factor, Count | Pairwise | GroupChain) for factor in joint):
        return Exact()
    if isinstance(method, Solver):
        return method
    is_large = math.prod(states.sizes) > _EXACT_STATES
    return Approximate() if method == "approximate" or (method == "auto" and is_large) else Exact()
