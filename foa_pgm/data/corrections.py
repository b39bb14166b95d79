"""What a person has settled, as spans of start, end, person and target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from foa_pgm.scene.scene import Scene, name_key

from .focus import indices_of
from .meeting import edges_of, in_room
from .tables import check_glances
from .timeline import middles

SPAN = ["start", "end", "person", "target"]
_ROUNDING = 0.011  # Seconds by which a spreadsheet may move a time.


def no_spans() -> pd.DataFrame:
    return pd.DataFrame(columns=SPAN).astype({"start": float, "end": float})


def in_force(log: pd.DataFrame) -> pd.DataFrame:
    """A later row wins, and one with no target takes earlier ones back. Rows keep their index."""
    parts = [log[:0]]
    for cuts, (own,) in _by_person(log):
        row = _last_row(own, middles(cuts))
        first = np.flatnonzero(np.diff(row, prepend=-2))
        spans = {"start": cuts[first], "end": cuts[np.append(first[1:], len(row))]}
        parts.append(own.iloc[row[first]].assign(**spans)[row[first] >= 0])
    table = pd.concat(parts).loc[lambda rows: rows["target"] != "", SPAN]
    table.attrs = log.attrs
    return table


def edits(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """What was changed or newly `clamped`, and with no target, what is no longer clamped."""
    is_new = ~_rows(after[SPAN]).isin(_rows(before[SPAN]))
    check_glances(after[is_new], "edited")
    # A row that was added or lengthened wins over those that were left as they were.
    after, parts = pd.concat([after[~is_new], after[is_new]]), []
    for cuts, (old, new) in _by_person(before, after):
        was, now = (_last_row(own, middles(cuts)) for own in (old, new))
        held, holds = _at(old, "clamped", was, 0) == 1, _at(new, "clamped", now, 0) == 1
        target = _at(new, "target", now, "")
        differs = _keys(target) != _keys(_at(old, "target", was, ""))
        released = held & ~holds
        table = pd.DataFrame({"start": cuts[:-1], "end": cuts[1:]}).assign(
            person=(old if len(old) else new)["person"].iloc[0],
            target=np.where(released, "", target),
        )
        table = table[released | (target != "") & (differs | holds & ~held)]
        parts.append(_joined(table).query(f"end - start > {_ROUNDING}"))
    return pd.concat([no_spans(), *parts], ignore_index=True)


def likeness(one: pd.DataFrame, other: pd.DataFrame) -> int:
    """How many rows two versions of a file share."""
    shared = [name for name in (*SPAN, "probability") if name in one and name in other]
    return int(_rows(one[shared]).isin(_rows(other[shared])).sum())


def renamings(old: Scene, new: Scene) -> dict[str, str]:
    """For each name that is gone, the new name of whoever or whatever is in the same place."""

    def places(scene: Scene, other: Scene) -> dict[str, str]:
        everything = {**scene.participants, **scene.targets}
        return {
            name: one.model_dump_json(include={"position", "angles", "present"})
            for name, one in everything.items()
            if name not in other.candidates
        }

    arrived = {place: name for name, place in places(new, old).items()}
    return {name: arrived[place] for name, place in places(old, new).items() if place in arrived}


def as_labels(spans: pd.DataFrame, frames: xr.Dataset) -> xr.DataArray:
    """(time, person): the target of the span that holds each frame, or else empty."""
    times = middles(edges_of(frames))
    own = (spans[spans["person"] == person] for person in frames["person"].values)
    names = np.column_stack([_at(rows, "target", _last_row(rows, times), "") for rows in own])
    return xr.DataArray(names, dims=("time", "person"))


def held_to(focus: xr.Dataset, labels: xr.DataArray) -> xr.Dataset:
    """The focus with the labelled frames replaced, and all the rest as it was."""
    focus = focus.assign(clamped=labels).assign_attrs(clamped=1)
    held = (labels.values != "") & in_room(focus)
    certain = indices_of(focus, "clamped")[..., None] == np.arange(focus.sizes["candidate"])
    probability = np.where(held[..., None], certain, focus["probability"].values)
    return focus.assign(
        target=focus["target"].where(~held, labels),
        probability=focus["probability"].copy(data=probability),
    )


def _by_person(*tables: pd.DataFrame) -> Iterator[tuple[NDArray, list[pd.DataFrame]]]:
    """Each person's times at which any table changes, and their rows of each."""
    keys = [_keys(table["person"].to_numpy(object)) for table in tables]
    for person in np.unique(np.concatenate(keys)):
        own = [table[key == person] for table, key in zip(tables, keys)]
        times = np.concatenate([rows[["start", "end"]].to_numpy(float) for rows in own])
        yield np.unique(times.round(3)), own


def _last_row(spans: pd.DataFrame, times: NDArray) -> NDArray:
    """The place of the last span that holds each of the sorted times, or -1."""
    rows = np.full(len(times), -1)
    for row, (first, after) in enumerate(times.searchsorted(spans[SPAN[:2]].to_numpy(float))):
        rows[first:after] = row
    return rows


def _at(spans: pd.DataFrame, column: str, rows: NDArray, otherwise: object) -> NDArray:
    values = spans[column].tolist() if column in spans else [otherwise] * len(spans)
    return np.array([*values, otherwise], object)[rows]


def _keys(names: NDArray) -> NDArray:
    return np.array(list(map(name_key, names)), object)


def _rows(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table.round(3))


def _joined(spans: pd.DataFrame) -> pd.DataFrame:
    earlier = spans.shift()
    begins = (spans["start"] != earlier["end"]) | (spans["target"] != earlier["target"])
    return spans.groupby(begins.cumsum()).agg(dict.fromkeys(SPAN, "first") | {"end": "last"})
