"""A model adapted to one meeting, and the questions that it can answer."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm import inference
from foa_pgm.data.focus import make_focus, name_targets
from foa_pgm.errors import InputError, warn

from .graph import potentials
from .learning.meeting_objective import PRIORS, MeetingObjective


class Adapted:
    """One meeting's factor graph with every parameter settled. `Model.adapt` makes one.

    Attributes:
        graph: The log-potentials, as `foa_pgm.inference` takes them.
        solver: What answers the questions.
        deviations: What was adapted, as EM holds it.
        local: The same by name, such as `HeadPose_offset`.
    """

    def __init__(
        self, objective: MeetingObjective, vectors: Sequence[NDArray], provenance: Mapping
    ) -> None:
        self._meeting, self._blocks, self._provenance = (
            objective.graph,
            objective.blocks,
            provenance,
        )
        self.solver, self.deviations = objective.graph.solver, vectors
        with self._meeting.explaining():
            self.graph, self._log_z = objective.arrays(vectors)
        self.local = self._named_local_values()

    @property
    def states(self) -> dict[str, list[str]]:
        """The name of each state of each chain in `graph`. A look's later stages are numbered."""
        frames, states = self._meeting.frames, self._meeting.states
        names = {}
        for person, target, size in zip(frames["person"].values, states.target, states.sizes):
            looks = enumerate(frames["candidate"].values[target[:size]])
            names[str(person)] = [
                f"{name} ({stage + 1})" if (stage := index % states.stages) else str(name)
                for index, name in looks
            ]
        return names | {key: list(own) for key, own in states.groups}

    @property
    def exact_graph(self) -> inference.Graph:
        if self._meeting.is_approximate:
            raise InputError("this needs the joint table; adapt with method='exact'")
        return self.graph

    def decode(self) -> xr.Dataset:
        """The most probable joint path as `target`, and the marginals as `probability`."""
        with self._meeting.explaining():
            return self.focus(*self.solver.decode(self.graph))

    def focus(self, best: inference.BestPath, result: inference.Marginals) -> xr.Dataset:
        """The answers of inference on `graph`, by name."""
        return self._focus(result, best.path).assign_attrs(path="Viterbi")

    def filter(self) -> xr.Dataset:
        """Probabilities given only the frames so far, and the most probable target of each."""
        graph, inputs = self.exact_graph, self._meeting.prior_inputs
        leaving = self._blocks[PRIORS].potentials(
            self.deviations[PRIORS], potentials.leaving, inputs
        )
        if leaving is not None:
            leaving = np.asarray(leaving)[
                : len(graph.unary if graph.joint is None else graph.joint)
            ]
        with self._meeting.explaining():
            return self._focus(self.solver.filtered(graph, leaving))

    def sample(self, count: int = 1, seed: int = 0) -> xr.DataArray:
        """Labellings from the posterior, as (sample, time, person).

        The path of a group's chain is a coordinate, under its factor's key.
        """
        with self._meeting.explaining():
            paths = self.solver.sample(self.graph, count, seed)
        groups = dict(self._meeting.states.groups)
        return xr.concat([self.named(path) for path in paths], "sample", coords=[*groups])

    def named(self, path: NDArray) -> xr.DataArray:
        """Every chain's states (T, N) as `sample` gives them."""
        frames, states = self._meeting.frames, self._meeting.states
        return name_targets(frames, states.targets(path)).assign_coords(self._group_paths(path))

    def log_likelihood(self) -> float:
        """log Z(data) - log Z(no data), with tempered evidence."""
        with self._meeting.explaining():
            return self.solver.log_likelihood(self.graph) - self._log_z

    def score(self, labelling: xr.DataArray | xr.Dataset) -> float:
        """log P(labelling, observations), from names (time, person) or a Focus.

        Hidden stages, a group's chains, and frames that are empty or not covered are summed over.
        An impossible labelling scores -inf.
        """
        names = labelling["target"] if isinstance(labelling, xr.Dataset) else labelling
        graph = self.graph._replace(unary=self.graph.unary + self._meeting.clamp(names))
        try:
            return self.solver.log_likelihood(graph) - self._log_z
        except inference.ImpossibleError:
            return -np.inf

    def _focus(self, result: inference.Marginals, path: NDArray | None = None) -> xr.Dataset:
        """With no `path`, each frame's most probable."""
        frames, states = self._meeting.frames, self._meeting.states
        probability = states.by_candidate(result.probs, frames.sizes["candidate"])
        targets = probability.argmax(-1) if path is None else states.targets(path)
        focus = make_focus(frames, targets, probability).assign(self.local.data_vars)
        focus = focus.assign(self._group_paths(result.probs.argmax(-1) if path is None else path))
        for key, names in states.groups:
            own = result.probs[:, states.chain_of(key), : len(names)]
            coords = {"time": frames["time"], f"{key}_state": list(names)}
            focus[f"{key}_probability"] = xr.DataArray(own, coords, list(coords))
        log_likelihood = result.log_likelihood - self._log_z
        return focus.assign_attrs(
            self._provenance, method=str(result.method), log_likelihood=log_likelihood
        )

    def _group_paths(self, path: NDArray) -> dict[str, tuple[str, NDArray]]:
        states = self._meeting.states
        return {
            key: ("time", np.array(names, object)[path[:, states.chain_of(key)]])
            for key, names in states.groups
        }

    def _named_local_values(self) -> xr.Dataset:
        named, frames = xr.Dataset(), self._meeting.frames
        for block, vector in zip(self._blocks, self.deviations):
            local = block.unravel(vector).local
            for factor in block.active:
                for name, own in factor.adapts().items():
                    coords = {dim: frames[dim].values for dim in own.dims}
                    values = xr.DataArray(own.spread * local[factor.key][name], coords, own.dims)
                    named[f"{factor.key}_{name}"] = values
                    if abs(values).max() > own.limit:
                        self._warn_of_drift(f"{factor.key}'s {name}", abs(values))
        return named

    def _warn_of_drift(self, what: str, size: xr.DataArray) -> None:
        worst = size[dict(zip(size.dims, np.unravel_index(size.values.argmax(), size.shape)))]
        where = ", ".join(str(worst[dim].item()) for dim in size.dims)
        warn(
            f"{self._meeting.name}: {what} ({where}) drifted by {worst.item():.3g} from the scene; "
            "check the positions, `facing` and the signs of the angles"
        )
