"""report.html."""

import json
import warnings
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import xarray as xr

from foa_pgm.analysis.addressees import addressees
from foa_pgm.analysis.ambiguity import ambiguities
from foa_pgm.analysis.measures import both_ways, measure
from foa_pgm.analysis.separability import CONFUSED, confusions, fitted_targets
from foa_pgm.data.focus import LABELS, as_focus, indices_of
from foa_pgm.data.meeting import edges_of, scene_of, utterances
from foa_pgm.errors import FoaWarning, InputError
from foa_pgm.io.files import PathLike, write_text
from foa_pgm.io.media import videos_of
from foa_pgm.io.video_links import seen_from

from . import plan, specs
from .colours import hex_colours
from .html_page import render

_SAMPLES = 40
_MOST_ALONE = 6  # People. With the priors off, each takes a decoding of their own.
_COLUMNS = {
    "attention_received": "Attention received",
    "attention_to_speaker": "Looks at the speaker",
    "looking_while_speaking": "Looks at people while speaking",
    "looking_while_listening": "… while listening",
    "visual_dominance_ratio": "Visual dominance ratio",
    "attention_to_slides": "Looks at the slides",
}


def write_report(
    focus: xr.Dataset,
    path: PathLike,
    home: Path | None = None,
    *,
    addressed: pd.DataFrame | None = None,
) -> None:
    """One page that works offline.

    Args:
        home: Its folder, if it will be moved.
        addressed: The focus's `addressees`, if they have been worked out already.
    """
    focus, path = as_focus(focus), Path(path)
    scene, edges, fitted = scene_of(focus), edges_of(focus), fitted_targets(focus)
    people, candidates = list(focus["person"].values), list(focus["candidate"].values)
    measures, pairs = measure(focus, samples=_SAMPLES, surrogates=0), confusions(fitted)
    seen = [person for person in people if person in set(fitted["person"])]
    playable = [one for one in videos_of(focus) if one.path.is_file()]
    video = next(iter(seen_from(home or path.parent, playable[:1])), None)
    data = {
        "charts": {
            "timeline": specs.timeline(focus),
            "plan": plan.plan(scene, {}),
            "matrix": specs.matrix(measures, focus),
            **{f"poses-{i}": specs.poses(focus, name, fitted) for i, name in enumerate(seen)},
        },
        "people": people,
        "candidates": candidates,
        "looks": [specs.runs(codes, edges) for codes in indices_of(focus).T],
        "arrows": plan.arrows(scene).round(3).tolist(),
        "said": _said(focus, addressed).round(2).to_numpy().tolist(),
        "span": edges[[0, -1]].tolist(),
        "videoOffset": video and video.offset,
    }
    page = render(
        "report.html",
        data,
        name=focus.attrs.get("name", "meeting"),
        minutes=(edges[-1] - edges[0]) / 60,
        people=people,
        coded=focus.attrs.get("method") == LABELS,
        about=json.loads(focus.attrs.get("about", "{}")),
        tracked_by=focus.attrs.get("tracked_by"),
        tracking_notes=json.loads(focus.attrs.get("tracking_notes", "[]")),
        keys=list(zip(candidates, hex_colours(candidates))),
        measured="gaze" if "gaze_pan" in focus and "pan" not in focus else "head",
        speech="speaking" in focus,
        slides="since_slide" in focus,
        said=bool(data["said"]),
        video=video and quote(video.path.as_posix()),
        warnings=json.loads(focus.attrs.get("warnings", "[]")),
        table=_table(measures, _with_priors_off(focus), people),
        ambiguous=ambiguities(focus).to_dict("records"),
        seats={name: _mix_ups(pairs[pairs["person"] == name]) for name in seen},
    )
    write_text(path, page)


def _said(focus: xr.Dataset, addressed: pd.DataFrame | None) -> pd.DataFrame:
    if addressed is None and "speaking" in focus:
        addressed = addressees(focus)
    to = "" if addressed is None else addressed["addressee"]
    return utterances(focus).assign(to=to).fillna({"to": ""})


def _with_priors_off(focus: xr.Dataset) -> pd.Series | None:
    """The value of each row of `measure`, if there is any social context, and it can be had."""
    people = focus.sizes["person"]
    if people > _MOST_ALONE or (people < 2 and not {"speaking", "since_slide"} & set(focus)):
        return None
    try:
        with warnings.catch_warnings(action="ignore", category=FoaWarning):  # It has warned before.
            alone = both_ways(focus).get("off")
    except InputError:  # A factor of the user's own may not be loaded.
        return None
    return None if alone is None else measure(alone, samples=0, surrogates=0)["value"]


def _table(measures: pd.DataFrame, off: pd.Series | None, people: list[str]) -> dict[str, object]:
    own = measures.assign(
        person=measures["person"].where(measures["person"] != "", measures["target"]),
        off=np.nan if off is None else off,
    )
    names = [name for name in _COLUMNS if name in set(own["measure"])]
    rows = own[own["measure"].isin(names)].set_index(["person", "measure"])
    time = own[own["measure"] == "looks_at"].groupby("person").first()
    missing = time["missing_seconds"] / (time["missing_seconds"] + time["seconds"])

    def cell(person: str, name: str) -> tuple[str, str, str]:
        if (person, name) not in rows.index:
            return "–", "", ""
        value, low, high, alone = rows.loc[(person, name), ["value", "low", "high", "off"]]
        show = ("{:.2f}" if name.endswith("ratio") else "{:.0%}").format
        interval = f"{show(low)} to {show(high)}" if low <= high else ""
        return (
            "–" if np.isnan(value) else show(value),
            interval,
            "" if np.isnan(alone) else show(alone),
        )

    return {
        "has_off": off is not None,
        "head": [_COLUMNS[name] for name in names],
        "rows": [
            (p, f"{np.nan_to_num(missing[p]):.0%}", [cell(p, n) for n in names]) for p in people
        ],
    }


def _mix_ups(pairs: pd.DataFrame) -> list[tuple]:
    worst = pairs[pairs["confusion"] >= CONFUSED].sort_values("confusion", ascending=False)
    return list(worst[["target", "other", "confusion"]].itertuples(index=False))
