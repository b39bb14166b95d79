"""Which anonymous speaker is which person: listeners look at whoever speaks."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from foa_pgm.data.meeting import edges_of
from foa_pgm.data.timeline import covered

_BLOCK_SECONDS, _LEAST_BLOCKS = 10, 6
_RESAMPLES, _SURE = 200, 0.95
_OWN_LOOKS = 0.5  # A speaker also looks up at the others more.


def match_speakers(speech: pd.DataFrame, focus: xr.Dataset) -> pd.DataFrame:
    """For each speaker who is not one of the candidates: `person`, or "" if unsure, and `sureness`.

    Args:
        focus: Decoded without speech.

    Returns:
        `sureness` is the share of bootstrap samples, of 10 s blocks, that give the same match.
    """
    named = speech["speaker"].isin(focus["candidate"].values)
    speakers = list(speech["speaker"][~named].unique())
    free = [p for p in focus["person"].values if p not in set(speech["speaker"])]
    result = pd.DataFrame({"person": "", "sureness": 0.0}, pd.Index(speakers, name="speaker"))
    edges = edges_of(focus)
    block = ((edges[:-1] - edges[0]) // _BLOCK_SECONDS).astype(int)
    if not free or not speakers or block[-1] + 1 < _LEAST_BLOCKS:
        return result

    turns = [speech[speech["speaker"] == speaker] for speaker in speakers]
    speaks = np.column_stack([covered(rows["start"], rows["end"], edges) for rows in turns])
    looked_at = focus["probability"].sel(candidate=free).sum("person").values
    people = focus["probability"].sel(person=free, candidate=focus["role"] == "person")
    cue = looked_at + _OWN_LOOKS * people.sum("candidate").values
    products = _centred(speaks)[:, :, None] * _centred(cue)[:, None]
    by_block = np.add.reduceat(products, np.flatnonzero(np.diff(block, prepend=-1)))

    best = _matched(by_block.sum(0))
    draws = np.random.default_rng(0).integers(len(by_block), size=(_RESAMPLES, len(by_block)))
    sureness = np.mean([_matched(by_block[draw].sum(0)) == best for draw in draws], axis=0)
    result["sureness"] = sureness * (best >= 0)
    result["person"] = np.where(result["sureness"] >= _SURE, np.array(free)[best], "")
    return result


def _centred(values: NDArray) -> NDArray:
    return values - values.mean(0)


def _matched(covariance: NDArray) -> NDArray:
    """Each speaker's person, or -1. A person must be looked at more while the speaker talks."""
    person = np.full(len(covariance), -1)
    rows, columns = linear_sum_assignment(covariance, maximize=True)
    person[rows] = np.where(covariance[rows, columns] > 0, columns, -1)
    return person
