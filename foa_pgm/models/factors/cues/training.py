"""Training one network for each pass, on real meetings and on rehearsals of them."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.models.network import Examples, Network

from ..meeting_arrays import MeetingArrays

_THINNED = 0.8  # Seconds between the frames that are trained on.

type ExamplesOf = Callable[
    [MeetingArrays, list[Network], list[NDArray], np.random.Generator], list[Examples]
]


def train_passes(
    meetings: Sequence[xr.Dataset],
    examples_of: ExamplesOf,
    names: Sequence[Sequence[str]],
    rehearsals: int,
    start: Sequence[Network],
    hidden: int = 24,
    steps: int = 1200,
) -> list[Network]:
    """`examples_of` takes a meeting, the networks so far, and each person's frames to describe.

    `names` are those of the inputs, for each pass.
    """
    from .rehearsal import rehearse  # Its filters are slow to import.

    real = [arrays for arrays in map(MeetingArrays.of, meetings) if (arrays.label >= 0).any()]
    if not real:
        return []
    labelled = np.array([(arrays.label >= 0).sum() for arrays in real])
    networks: list[Network] = []
    for number, own_names in enumerate(names):
        random = np.random.default_rng(number)
        sources = random.choice(len(real), rehearsals, p=labelled / labelled.sum())
        acted = [rehearse(real[source], random) for source in sources]
        examples = [
            one
            for arrays in (*real, *acted)
            for one in examples_of(arrays, networks, _thinned(arrays, random), random)
        ]
        before = start[number] if number < len(start) else None
        pooled = Examples.pooled(examples)
        networks.append(
            Network.trained(
                pooled, hidden=hidden, steps=steps, names=own_names, decay=1.0, start=before
            )
        )
    return networks


def _thinned(arrays: MeetingArrays, random: np.random.Generator) -> list[NDArray]:
    labelled = (random.permutation(np.flatnonzero(label >= 0)) for label in arrays.label.T)
    return [np.sort(rows[: math.ceil(len(rows) * arrays.step / _THINNED)]) for rows in labelled]
