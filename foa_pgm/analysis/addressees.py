"""Whom each utterance is for: one person, or the group."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.data.focus import as_focus
from foa_pgm.data.meeting import edges_of, utterances
from foa_pgm.data.tables import with_known_names
from foa_pgm.data.timeline import frame_of
from foa_pgm.errors import InputError
from foa_pgm.io.formats.yaml_file import YamlFile
from foa_pgm.models.network import Examples, Network

GROUP = "group"
PARAMETERS = Path(__file__).with_name("addressees.yaml")


def addressees(
    focus: xr.Dataset, said: pd.DataFrame | None = None, network: Network | None = None
) -> pd.DataFrame:
    """start, end, speaker, addressee, probability and text.

    Args:
        focus: A focus, or a meeting with labels.
        said: start, end and speaker of each utterance; by default, the meeting's own.
        network: From `train_addressees`; by default, one trained on the AMI corpus.
    """
    focus = as_focus(focus)
    said = _checked(utterances(focus) if said is None else said, focus)
    chosen, probability = np.zeros(0, int), np.zeros(0)
    if len(said):
        inputs, allowed = _inputs(focus, said)
        log_probs = (network or _shipped()).log_probabilities(np.moveaxis(inputs, -1, 0), allowed)
        chosen, probability = log_probs.argmax(1), np.exp(log_probs.max(1))
    names = np.array([*_hearers(focus), GROUP], object)
    table = said[["start", "end", "speaker"]].assign(
        addressee=names[chosen], probability=probability
    )
    return table.assign(text=said.get("text", ""))


def train_addressees(labelled: Iterable[tuple[xr.Dataset, pd.DataFrame]]) -> Network:
    """From pairs of a focus and its table of start, end, speaker and addressee."""
    examples = []
    for focus, said in labelled:
        names = [*_hearers(focus), GROUP]
        said = with_known_names(_checked(said, focus), "addressee", names, "the meeting")
        inputs, allowed = _inputs(focus, said)
        label = pd.Index(names).get_indexer(said["addressee"])
        possible = allowed[np.arange(len(label)), label]
        examples.append(Examples(inputs[possible], allowed[possible], label[possible]))
    return Network.trained(Examples.pooled(examples), hidden=16, steps=600, decay=3.0)


@functools.cache
def _shipped() -> Network:
    return Network.model_validate(YamlFile(PARAMETERS).data)


def _hearers(focus: xr.Dataset) -> list[str]:
    """People, and any target that speaks, such as a robot."""
    speaks = focus["speaking"].values.any(0) if "speaking" in focus else False
    return focus["candidate"].values[(focus["role"].values == "person") | speaks].tolist()


def _checked(said: pd.DataFrame, focus: xr.Dataset) -> pd.DataFrame:
    said = said[said["speaker"] != ""]
    if "speaking" not in focus:
        if len(said):
            raise InputError(f"{focus.attrs.get('name')} has no speech; add speech.rttm")
        return said
    return with_known_names(said, "speaker", list(focus["candidate"].values), "the meeting")


def _inputs(focus: xr.Dataset, said: pd.DataFrame) -> tuple[NDArray, NDArray]:
    """(utterance, hearer and then the group, feature), and which of those may be meant."""
    hearers = focus.indexes["candidate"].get_indexer(_hearers(focus))
    speaker = focus.indexes["candidate"].get_indexer(said["speaker"])
    moment = frame_of(said["start"].to_numpy(), edges_of(focus))
    present = focus["present"].values[moment][:, hearers] & (hearers != speaker[:, None])
    allowed = np.column_stack([present, present.sum(1) != 1])

    columns = [np.arange(len(hearers) + 1) == len(hearers)]
    for cue in _cues(focus, said, speaker):
        if cue.ndim == 2:  # The group's value is the mean of its members'.
            own = cue[:, hearers] * present
            cue = np.column_stack([own, own.sum(1) / present.sum(1).clip(1)])
        columns.append(cue.reshape(len(said), -1))
    return np.stack(np.broadcast_arrays(*columns), axis=-1).astype(np.float32), allowed


def _cues(focus: xr.Dataset, said: pd.DataFrame, speaker: NDArray) -> Iterator[NDArray]:
    """Each is (utterance, candidate), or (utterance,) if it is the same for every hearer."""
    edges, rows, roles = edges_of(focus), np.arange(len(said)), focus["role"].values
    start, end = said["start"].to_numpy(), said["end"].to_numpy()
    own = focus.indexes["candidate"].get_indexer(focus["person"].values)
    seat = pd.Index(own).get_indexer(speaker)

    def means(values: NDArray, *spans: tuple[NDArray, NDArray]) -> Iterator[NDArray]:
        totals = np.concatenate([np.zeros_like(values[:1], float), values.cumsum(0, dtype=float)])
        for since, until in spans:
            first, beyond = frame_of(since, edges), frame_of(until, edges) + 1
            yield ((totals[beyond] - totals[first]).T / (beyond - first)).T

    during, around = (start, end), (start - 10, end + 10)
    spans = during, (end - 1, end + 0.5), (start - 2, start), (end, end + 2), around
    for span, gaze in enumerate(means(np.nan_to_num(focus["probability"].values), *spans)):
        speakers = gaze[rows, seat] * (seat >= 0)[:, None]
        yield 2 * speakers
        if span in (0, 3, 4):
            returned = np.zeros_like(speakers)
            returned[:, own] = gaze[rows, :, speaker]
            yield 2 * returned
            yield 2 * (gaze.sum(1) - speakers) / max(1, len(own) - 1)
            yield 2 * returned.sum(1) / max(1, len(own) - 1)
            yield 2 * speakers[:, roles == "screen"].sum(1)
            yield 2 * speakers[:, roles == "person"].sum(1)

    before = [(start - seconds, start) for seconds in (1.5, 5, 15)]
    after = [(end, end + seconds) for seconds in (1.5, 5, 15)]
    for talk in means(focus["speaking"].values, during, *before, *after, (start - 60, end + 60)):
        yield 2 * np.sqrt(talk.clip(0))
        yield 2 * talk[rows, speaker]
    yield np.log((end - start).clip(0.2, 15))
