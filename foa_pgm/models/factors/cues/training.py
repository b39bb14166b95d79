"""Training one network for each pass, on real meetings, rehearsals of them and invented studies."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np
import xarray as xr
from jax import Array
from numpy.random import Generator
from numpy.typing import NDArray

from foa_pgm.models.network import Examples, Network
from foa_pgm.models.rehearsals import invent_study, replay
from foa_pgm.networks.layers import Layers

from ..meeting_arrays import MeetingArrays
from . import offline
from .cue import Kind
from .frame import Frame, advance, frames_of, frames_within_reach
from .inputs import input_names, of_guess_number
from .signals import Signals
from .windows import Memory

if TYPE_CHECKING:
    from .factor import Cues

_HIDDEN, _STEPS, _DECAY = 64, 12_000, 1.3
_THINNED = 0.6  # Seconds between the frames that are trained on.
_MOST_REHEARSED = 1500  # Frames of one rehearsal, so that large groups do not prevail.
_RIVALS = 8  # Candidates in an example. Of more, the likeliest are kept.
_REMINDERS = 0.05  # Of the rehearsals. Networks that are trained need few, so as not to forget.
# Live meetings are padded to so many frames, people and candidates, to share compiled code.
_CHUNK, _SIZES = 250, ((2, 9), (4, 11), (8, 15))


def train_passes(
    cues: Cues, meetings: Sequence[xr.Dataset], start: Sequence[Network]
) -> list[Network]:
    real = [arrays for arrays in map(MeetingArrays.of, meetings) if (arrays.label >= 0).any()]
    if not real:
        return []
    share = _REMINDERS if start and cues.studies else 1
    labelled = np.array([(arrays.label >= 0).sum() for arrays in real])
    networks: list[Network] = []

    for number in range(cues.passes):
        random = np.random.default_rng(number)
        drawn = random.choice(len(real), int(share * cues.rehearsals), p=labelled / labelled.sum())
        jobs = [("study", real[0])] * int(share * cues.studies)
        jobs += [("rehearsal", real[i]) for i in drawn] + [("real", arrays) for arrays in real]
        parts = list(map(partial(_examples, cues, networks), *zip(*jobs), random.spawn(len(jobs))))
        network = Network.trained(
            Examples.pooled(parts),
            hidden=_HIDDEN,
            steps=_STEPS,
            decay=_DECAY,
            names=input_names(number + 1),
            start=start[number] if start else None,
        )
        networks.append(network)
    return networks


def _examples(
    cues: Cues, networks: list[Network], kind: str, arrays: MeetingArrays, random: Generator
) -> Examples:
    """For the network that comes after `networks`."""
    if kind == "rehearsal":
        arrays = replay(arrays, random)
    elif kind == "study":
        arrays = MeetingArrays.of(invent_study(random, step=arrays.step))
    is_real = kind == "real"
    labelled = random.permutation(np.argwhere(arrays.label.T >= 0))
    count = int(np.ceil(len(labelled) * arrays.step / _THINNED))
    people, frames = np.unique(
        labelled[: count if is_real else min(count, _MOST_REHEARSED)], axis=0
    ).T
    label, allowed = arrays.label[frames, people], arrays.allowed[frames, people]
    arrays = arrays._replace(label=np.full_like(arrays.label, -1))

    can_be_live = cues.live_share == 1 or (not is_real and len(arrays.own) <= _SIZES[-1][0])
    if can_be_live and random.random() < cues.live_share:
        inputs = _live_inputs(arrays, networks, cues.without, random)[frames, people]
    else:
        everyone = offline.each_person(arrays)
        beliefs, parts = offline.beliefs(everyone, networks, cues.without), []
        for person, own in enumerate(everyone):
            rows, columns = frames[people == person], offline.inputs_of(own, beliefs, cues.without)
            parts.append(np.stack([values[rows] for values in columns], -1, dtype=np.float16))
        inputs = np.concatenate(parts)

    guesses = len(networks) + 1
    believed = input_names(guesses).index(of_guess_number(guesses, "believed now"))
    rank = np.where(allowed, -inputs[:, : allowed.shape[1], believed], np.inf)
    rank[np.arange(len(label)), label] = -np.inf
    kept = np.arange(len(label))[:, None], rank.argsort(1)[:, :_RIVALS]
    return Examples(inputs[kept], allowed[kept], np.zeros_like(label))


def _live_inputs(
    arrays: MeetingArrays, networks: list[Network], without: tuple[Kind, ...], random: Generator
) -> NDArray:
    """Live use mostly waits for the whole second or not at all, so training favours those."""
    most, length = frames_within_reach(arrays.step), len(arrays.label)
    ahead = int(random.choice([0, random.integers(most + 1), most], p=[0.2, 0.25, 0.55]))
    people, candidates = len(arrays.own), len(arrays.roles)
    fitting = (size for size in _SIZES if people <= size[0] and candidates <= size[1])
    signals = Signals.of(arrays).padded(*next(fitting, (people, candidates)))
    every = frames_of(signals, arrays.step, ahead)
    settings = [network.layers() for network in networks], round(arrays.step, 6), without
    memory: Memory = {}
    parts = []
    for start in range(0, length, _CHUNK):
        chunk = jax.tree.map(
            itemgetter(np.arange(start, start + _CHUNK).clip(max=length - 1)), every
        )
        memory, inputs = _scanned(memory or _blank(chunk, *settings), chunk, *settings)
        parts.append(inputs)
    return np.concatenate(parts)


@partial(jax.jit, static_argnums=(2, 3))
def _blank(frames: Frame, networks: list[Layers], step: float, without: tuple[Kind, ...]) -> Memory:
    memory, _ = advance({}, jax.tree.map(itemgetter(0), frames), networks, step, without)
    return jax.tree.map(jnp.zeros_like, memory)


@partial(jax.jit, static_argnums=(3, 4))
def _scanned(
    memory: Memory, frames: Frame, networks: list[Layers], step: float, without: tuple[Kind, ...]
) -> tuple[Memory, Array]:
    def one(memory: Memory, frame: Frame) -> tuple[Memory, Array]:
        memory, inputs = advance(memory, frame, networks, step, without)
        return memory, inputs.astype(jnp.float16)

    return jax.lax.scan(one, memory, frames)
