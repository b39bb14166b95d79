"""Who speaks when, from a microphone for each person, each of which also hears the others."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import ndimage

from foa_pgm.errors import InputError, warn
from foa_pgm.io.files import PathLike

from .channels import STEP, listen, side_by_side

_SMOOTHED, _PAUSE, _SHORTEST = 5, 9, 6  # Steps.
_STANDS_OUT = 4.0  # As a ratio of powers: 6 dB.
_ABOVE_LEAK, _QUIETEST = 6.0, 0.02
_OWN_SECONDS = 0.5


def speech_from_microphones(files: Sequence[PathLike]) -> pd.DataFrame:
    """start, end, speaker. Several files are a person each, named by the file; one file has a
    channel for each person: channel1, channel2, ...
    """
    paths = [Path(file) for file in files]
    heard = [listen(path, mixed_down=len(paths) > 1) for path in paths]
    power, speech = (side_by_side(list(parts)) for parts in zip(*heard))
    names = [path.stem for path in paths]
    if len(paths) == 1:
        names = [f"channel{number + 1}" for number in range(power.shape[1])]
    if len(set(names)) < len(names):
        raise InputError("two microphones' files have the same name; name each after its person")

    source = " and ".join(map(str, paths))
    power = ndimage.uniform_filter1d(power, _SMOOTHED, axis=0).clip(1e-12)
    voiced = speech.max(1) > 0.5
    if not voiced.any():
        raise InputError(f"found no speech in {source}; leave it out")
    loud = np.quantile(power[voiced], 0.99, axis=0)
    used = _with_a_speaker(power[voiced] / loud, loud)
    if used.sum() == 1 and (loud > loud.max() / _STANDS_OUT).sum() >= min(2, len(loud)):
        raise InputError(
            f"{source} is one mixed track, which does not say who speaks; give a microphone or "
            "channel for each person, or a diarization with --speech"
        )
    if not used.all():
        warn(f"{', '.join(np.array(names)[~used])}: no speech of its own, only the others'")
    speaking = _speaking((power / loud)[:, used], voiced)
    turns = [
        (span.start * STEP, span.stop * STEP, name)
        for name, column in zip(np.array(names)[used].tolist(), speaking.T)
        for (span,) in ndimage.find_objects(ndimage.label(_tidied(column))[0])
    ]
    if not turns:
        raise InputError(f"found no speech in {source}; leave it out")
    return pd.DataFrame(sorted(turns), columns=["start", "end", "speaker"])


def _with_a_speaker(level: NDArray, loud: NDArray) -> NDArray:
    """A silent person's channel never stands out from the rest, however high its gain."""
    used = np.ones(len(loud), bool)
    # Try first the channels that hear everyone alike; of two that hear the same, the fainter.
    for channel in np.argsort(0.03 * np.log(loud) - np.log(level.mean(0))):
        used[channel] = False
        others = level[:, used].max(1, initial=0)
        own = level[:, channel] > np.maximum(_STANDS_OUT * others, _QUIETEST)
        used[channel] = not used.any() or own.sum() * STEP >= _OWN_SECONDS
    return used


def _speaking(level: NDArray, voiced: NDArray) -> NDArray:
    """The loudest channel speaks, and so does any that is well above what leaks into it."""
    loudest = level.argmax(1)[:, None] == np.arange(level.shape[1])
    leak = np.zeros((level.shape[1],) * 2)
    for channel, turns in enumerate(loudest.T & voiced):
        if turns.any():
            leak[channel] = np.median(level[turns] / level[turns, channel, None], axis=0)
    np.fill_diagonal(leak, 0)
    # Leaked sound echoes, so it outlasts its source.
    leaked = ndimage.maximum_filter1d(level, _SMOOTHED, axis=0) @ leak
    return voiced[:, None] & (loudest | (level > np.maximum(_ABOVE_LEAK * leaked, _QUIETEST)))


def _tidied(speaking: NDArray) -> NDArray:
    """Blips go first, so that they cannot be joined into a turn."""
    speaking = ndimage.binary_opening(speaking, np.ones(_SHORTEST))
    return speaking | ndimage.binary_closing(speaking, np.ones(_PAUSE))
