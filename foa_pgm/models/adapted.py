"""A model adapted to one meeting, and the questions that it can answer."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm import inference
from foa_pgm.data.focus import make_focus, name_targets
from foa_pgm.errors import InputError, warn

from .graph import potentials
from .learning.term import Term


class Adapted:
    """One meeting's factor graph with every parameter settled. `Model.adapt` makes one.

    Attributes:
        graph: The log-potentials, as `foa_pgm.inference` takes them.
        deviations: What was adapted, as EM holds it.
        local: The same by name, such as `HeadPose_offset`.
    """

    def __init__(self, term: Term, vectors: list[NDArray], provenance: dict) -> None:
        self._bound, self._provenance = term.meeting, provenance
        self.deviations, self._parts = vectors, list(zip(term.parts, vectors))
        with self._bound.explaining():
            self.graph, self._log_z = term.graph(vectors)
        self.local = xr.Dataset()
        for part, own in self._parts:
            local = part.unravel(own).local
            for factor in part.active:
                for name, spec in factor.adapts().items():
                    coords = {dim: self._bound.frames[dim].values for dim in spec.dims}
                    values = xr.DataArray(spec.spread * local[factor.key][name], coords, spec.dims)
                    self.local[f"{factor.key}_{name}"] = values
                    if abs(values).max() > spec.limit:
                        self._warn_of_drift(f"{factor.key}'s {name}", abs(values))

    @property
    def targets(self) -> dict[str, list[str]]:
        """The name in each of a person's slots in `graph`."""
        frames, room = self._bound.frames, self._bound.room
        return {
            str(person): [str(name) for name in frames["candidate"].values[slots[filled]]]
            for person, slots, filled in zip(frames["person"].values, room.slots, room.filled)
        }

    @property
    def exact_graph(self) -> inference.Graph:
        if self._bound.approximate:
            raise InputError("this needs the joint table; adapt with method='exact'")
        return self.graph

    def decode(self) -> xr.Dataset:
        """The most probable joint path as `target`, and the marginals as `probability`."""
        with self._bound.explaining():
            return self.focus(*inference.decode(*self.graph))

    def focus(self, best: inference.BestPath, result: inference.Marginals) -> xr.Dataset:
        """The answers of inference on `graph`, by name."""
        return self._focus(best.path, result).assign_attrs(path="Viterbi")

    def filter(self) -> xr.Dataset:
        """Probabilities given only the frames so far, and the most probable target of each."""
        priors, vector = self._parts[1]
        leaving = np.asarray(priors.potentials(vector, potentials.leaving))
        with self._bound.explaining():
            if self.exact_graph.joint is not None:
                result = inference.filtered(*self.graph, leaving=leaving)
            else:
                result = inference.filtered(*self.graph)
                weights = result.probs * np.exp(-leaving[: self._bound.length])
                result = result._replace(probs=weights / weights.sum(-1, keepdims=True))
        return self._focus(result.probs.argmax(-1), result)

    def sample(self, count: int = 1, seed: int = 0) -> xr.DataArray:
        """Labellings from the posterior, as (sample, time, person)."""
        with self._bound.explaining():
            paths = inference.sample(*self.graph, count=count, seed=seed)
        frames = self._bound.frames
        return xr.concat([name_targets(frames, self._bound.candidates(p)) for p in paths], "sample")

    def log_likelihood(self) -> float:
        """log Z(data) - log Z(no data), with tempered evidence."""
        with self._bound.explaining():
            return inference.log_likelihood(*self.graph) - self._log_z

    def score(self, labelling: xr.DataArray | xr.Dataset) -> float:
        """log P(labelling, observations), from names (time, person) or a Focus.

        Frames that are empty or not covered are summed over. An impossible labelling scores -inf.
        """
        names = labelling["target"] if isinstance(labelling, xr.Dataset) else labelling
        graph = self.graph._replace(unary=self.graph.unary + self._bound.clamp(names))
        try:
            return inference.log_likelihood(*graph) - self._log_z
        except inference.ImpossibleError:
            return -np.inf

    def _focus(self, path: NDArray, result: inference.Marginals) -> xr.Dataset:
        bound = self._bound
        focus = make_focus(bound.frames, bound.candidates(path), bound.by_candidate(result.probs))
        log_likelihood = result.log_likelihood - self._log_z
        return focus.assign(self.local.data_vars).assign_attrs(
            self._provenance, method=result.method, log_likelihood=log_likelihood
        )

    def _warn_of_drift(self, what: str, size: xr.DataArray) -> None:
        worst = size[dict(zip(size.dims, np.unravel_index(size.values.argmax(), size.shape)))]
        where = ", ".join(str(worst[dim].item()) for dim in size.dims)
        warn(
            f"{self._bound.name}: {what} ({where}) drifted by {worst.item():.3g} from the scene; "
            "check the positions, `facing` and the signs of the angles"
        )
