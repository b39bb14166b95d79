"""Calibrating on a sample of frames: of a whole meeting, or of a stream as it comes.

Here `Looks` are of K people, with time first: (T, K, ...).
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import NDArray

from foa_pgm.inference.compiling import kernel
from foa_pgm.networks.layers import Values

from .fitting import Calibration, Reading, calibrate, read
from .mixture import Fit, Looks, Targets

_SAMPLE, _CHUNK = 384, 1024  # Frames.
_GOLDEN = 0.6180339887  # Its multiples fill the range from 0 to 1 evenly.
_REMEMBERED = 900  # Seconds.
_SOONEST, _LATEST, _GROWTH = 1.0, 20.0, 0.15  # Seconds between fits, as a share of the time seen.


class Calibrated(NamedTuple):
    calibration: Calibration  # (K, ...)
    reading: Reading  # (T, K, ...)

    @classmethod
    def blank(cls) -> Calibrated:
        """Ones in the shape of a single frame, person and candidate, with nothing compiled."""
        ones: Callable[..., Any] = np.ones
        pair, modes, frame = ones((1, 2)), ones((1, 2, 1, 2, 2)), ones((1, 1, 2, 1))
        fits = Fit(modes[:, :, 0], modes[:, :, 0], modes, modes, pair[..., None], pair)
        return cls(Calibration(fits, pair, ones(1)), Reading(frame, frame, frame))


def of_meeting(looks: Looks, targets: Targets, labelled: NDArray, step: float) -> Calibrated:
    """`labelled` is (T, K). Candidates are padded, so that most rooms share compiled code."""
    count, people = len(targets.odds), []
    extra = max(8, 2 ** (count - 1).bit_length()) - count

    def padded(values: Values) -> NDArray:
        return np.pad(np.float32(values), [(0, extra)] + [(0, 0)] * (values.ndim - 1))

    def frames(person: int, rows: NDArray) -> Looks:
        own = Looks(*(np.moveaxis(np.asarray(a)[rows % len(a), person], 0, -1) for a in looks))
        return Looks(own.angles, own.seen, *map(padded, own[2:]))

    targets = Targets(*map(padded, targets))
    for person, is_labelled in enumerate(labelled.T):
        rows, seconds = _sample(np.any(looks.seen[:, person], (1, 2)), is_labelled, step)
        fitted = _calibrate(
            None, frames(person, rows), targets, seconds, seconds * is_labelled[rows]
        )
        chunks = np.arange(0, len(labelled), _CHUNK)[:, None] + np.arange(_CHUNK)
        parts = zip(*(_read(None, fitted, frames(person, rows), targets) for rows in chunks))
        people.append((fitted, Reading(*(np.concatenate(p)[: len(labelled)] for p in parts))))
    calibrations, readings = zip(*people)
    reading = Reading(*(np.stack(part, 1)[..., :count] for part in zip(*readings)))
    return Calibrated(jax.tree.map(lambda *each: np.stack(each), *calibrations), reading)


_calibrate = kernel(lambda _, *arguments: calibrate(*arguments))
_read = kernel(lambda _, *arguments: read(*arguments))


def _sample(seen: NDArray, labelled: NDArray, step: float) -> tuple[NDArray, NDArray]:
    """Frames, and the seconds that each stands for. Labelled ones get up to half of the places."""
    kinds = [np.flatnonzero(seen & kind) for kind in (labelled, ~labelled)]
    for_labels = min(len(kinds[0]), _SAMPLE // 2) if len(kinds[1]) else _SAMPLE
    rows, seconds = np.zeros(_SAMPLE, int), np.zeros(_SAMPLE, np.float32)
    for frames, places in zip(kinds, np.split(np.arange(_SAMPLE), [for_labels])):
        if len(frames) and len(places):
            rows[places] = frames[np.arange(len(places)) * len(frames) // len(places)]
            seconds[places] = len(frames) * step / len(places)
    return rows, seconds


class Reservoir(NamedTuple):
    """What a stream has left. It starts as zeros."""

    sample: Looks  # (K, ..., N)
    frames: Array  # (K,): in which each person was seen, up to those remembered
    phase: Array  # (K,): stands in for a random number
    waited: Array  # (K,): seconds seen since the last fit
    calibration: Calibration


def blank_reservoir(looks: Looks, targets: Targets) -> Reservoir:
    sample = Looks(*(jnp.zeros((*values.shape[1:], _SAMPLE)) for values in looks))
    seconds = jnp.zeros((len(sample.seen), _SAMPLE))
    shapes = jax.eval_shape(jax.vmap(calibrate, (0, None, 0, 0)), sample, targets, seconds, seconds)
    calibration = jax.tree.map(lambda one: jnp.zeros(one.shape), shapes)
    nothing = seconds[:, 0]
    return Reservoir(sample, nothing, nothing, nothing, calibration)


def of_stream(
    before: Reservoir, looks: Looks, targets: Targets, step: float
) -> tuple[Reservoir, Calibrated]:
    """The first of the frames joins the sample, and whoever is most overdue is fitted again."""
    people, is_seen = jnp.arange(len(before.frames)), looks.seen[0].max((1, 2))
    count = jnp.minimum(before.frames + is_seen, _REMEMBERED / step)
    phase = (before.phase + _GOLDEN * is_seen) % 1
    # Reservoir sampling: a place beyond the sample's end drops the frame.
    place = jnp.where(count <= _SAMPLE, count - 1, phase * count).astype(int)
    place = jnp.where(is_seen > 0, place, _SAMPLE)
    sample = Looks(
        *(
            jnp.asarray(old).at[people, ..., place].set(new[0], mode="drop")
            for old, new in zip(before.sample, looks)
        )
    )

    waited = before.waited + step * is_seen
    is_new = before.calibration.chances[:, 0] == 0
    overdue = waited / (_GROWTH * count * step).clip(_SOONEST, _LATEST) + is_new
    person = overdue.argmax()

    def fitted_again() -> tuple[Calibration, Array]:
        held = jnp.minimum(count[person], _SAMPLE)
        seconds = (np.arange(_SAMPLE) < held) * count[person] * step / held.clip(1)
        own = calibrate(Looks(*(a[person] for a in sample)), targets, seconds, 0 * seconds)
        every = jax.tree.map(lambda old, new: old.at[person].set(new), before.calibration, own)
        return every, waited.at[person].set(0)

    calibration, waited = lax.cond(
        overdue[person] >= 1, fitted_again, lambda: (before.calibration, waited)
    )
    # Until their turn comes, people borrow the fit of the one who has just had theirs.
    source = jnp.where(calibration.chances[:, 0] == 0, person, people)
    usable = jax.tree.map(lambda values: values[source], calibration)
    ahead = Looks(*map(partial(jnp.moveaxis, source=0, destination=-1), looks))
    reading = jax.vmap(read, (0, 0, None), out_axes=1)(usable, ahead, targets)
    return Reservoir(sample, count, phase, waited, calibration), Calibrated(usable, reading)
