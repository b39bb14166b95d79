"""corrections.csv, into which edits of focus.csv, focus.eaf and focus.TextGrid are gathered."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import xarray as xr

from foa_pgm.data.corrections import SPAN, edits, in_force, likeness, no_spans, renamings
from foa_pgm.data.focus import glances
from foa_pgm.data.meeting import scene_of
from foa_pgm.data.tables import check_label_names, refuse, with_columns
from foa_pgm.errors import tell
from foa_pgm.io.files import write_text
from foa_pgm.io.formats.csv_file import read_table, table_text
from foa_pgm.io.formats.records import find_header
from foa_pgm.io.results import read_focus, stored_focus
from foa_pgm.io.spans import read_glances
from foa_pgm.scene.scene import UNFOCUSED, Scene, name_key

from .folder import CODINGS, ResultsFolder

NAME = "corrections.csv"
DIGEST = "corrections"  # The attribute of a focus that says which ones it was held to.


class _Edited(NamedTuple):
    file: Path
    content: bytes
    version: Path | None  # What it was made from.
    spans: pd.DataFrame


class Corrections:
    """The file is a log: a later row wins, and one with no target takes earlier ones back."""

    def __init__(self, folder: ResultsFolder) -> None:
        self._folder, self._path = folder, folder.path / NAME

    def read(self, scene: Scene | None = None) -> pd.DataFrame:
        """Those in force, with edits that are not yet gathered. A `scene` checks their names."""
        log = self._with(self._log(), list(self._edited()), scene)
        return _checked(in_force(log), scene)

    def gather(
        self,
        scene: Scene | None,
        spans: pd.DataFrame | None = None,
        by: str = "",
        whole: bool = False,
    ) -> pd.DataFrame:
        """`read`, having saved the edits and then any `spans`.

        Args:
            whole: They are all that `by` has to say, and take the place of its earlier rows.
        """
        with self._folder.locked():
            stored, edited = self._log(), list(self._edited())
            log = self._with(stored, edited, scene)
            if spans is not None:
                spans, is_earlier = _checked(spans[SPAN].round(3), scene), log["by"] == by
                if not whole:
                    log = _extended(log, spans, by, datetime.now(UTC))
                elif digest(spans) != digest(log[is_earlier]):
                    log = _extended(log[~is_earlier], spans, by, datetime.now(UTC))
            settled, text = _checked(in_force(log), scene), table_text(log)
            if text != table_text(stored) if self._path.exists() else len(log):
                write_text(self._path, text)
            for one in edited:
                self._folder.versions.add(one.file.name, one.content, one.version)
        return settled

    @cached_property
    def _focus(self) -> xr.Dataset | None:
        return read_focus(path) if (path := stored_focus(self._folder.path)) else None

    def _log(self) -> pd.DataFrame:
        log = no_spans().assign(by="", when="")
        if not self._path.exists():
            focus = self._focus
            if focus is None or "clamped" not in focus or DIGEST in focus.attrs:
                return log
            # Clamped from Python, or by version 0.1.0.
            return _extended(log, glances(focus["clamped"]), "focus.nc", None)
        columns = [cell for cell in find_header(self._path, SPAN).cells if cell]
        others = [name for name in columns if name.strip().lower() not in SPAN]
        rows = read_table(self._path, SPAN, others, text=[*SPAN[2:], *others], every_row=True)
        rows = rows.reindex(columns=log.columns.union(rows.columns, sort=False))
        return _complete(rows.astype(dict.fromkeys(rows.columns[3:], object)))

    def _with(self, log: pd.DataFrame, edited: list[_Edited], scene: Scene | None) -> pd.DataFrame:
        """The log and the edits, by the names that the scene now has."""
        names = renamings(scene_of(self._focus), scene) if scene and self._focus else {}
        renamed = {"person": names, "target": names} if names else {}
        log = log.replace(renamed)
        for one in edited:
            saved = datetime.fromtimestamp(one.file.stat().st_mtime, UTC)
            log = _extended(log, _checked(one.spans.replace(renamed), scene), one.file.name, saved)
        return log

    def _edited(self) -> Iterator[_Edited]:
        for file in sorted(self._folder.files(CODINGS), key=lambda file: file.stat().st_mtime):
            content, versions = file.read_bytes(), self._folder.versions.of(file.name)
            if content in map(Path.read_bytes, versions) or not self._folder.is_users(file.name):
                continue
            origins: dict[Path | None, pd.DataFrame] = {one: read_glances(one) for one in versions}
            is_table = file.suffix == ".csv"
            if self._focus and file == self._latest(file.suffix) and is_table:
                origins[None] = glances(self._focus)
            if not (origins or (self._focus and not is_table)):
                continue
            after = with_columns(read_glances(file), "edited", SPAN)
            version = max(origins, key=lambda one: likeness(origins[one], after), default=None)
            before = origins.get(version, no_spans())
            if _seconds(before) - _seconds(in_force(after)) > 1:
                tell(f"{file}: time whose rows were deleted keeps the model's answer")
            if not is_table:  # These say for themselves what was touched.
                before, after = _touched(before), _touched(after)
            spans = edits(before, after)
            spans.index = pd.Index(spans["start"].map("{:g} s".format), name="at")
            spans.attrs["source"] = str(file)
            yield _Edited(file, content, version, spans)

    def _latest(self, suffix: str) -> Path:
        """The one that was written together with focus.nc."""
        alike = (file for file in self._folder.files(CODINGS) if file.suffix == suffix)
        return max(alike, key=lambda file: int(file.stem.partition("-")[2] or 1))


def digest(spans: pd.DataFrame) -> str:
    rows = spans[SPAN].round(3).to_numpy().tolist()
    return hashlib.sha256(name_key(repr(rows)).encode()).hexdigest()


def _complete(log: pd.DataFrame) -> pd.DataFrame:
    """No bad row is left out, as it would be lost when the file is next written."""
    log.attrs.setdefault("source", "the corrections")
    for column in SPAN[:3]:
        refuse(log, log[column].isna(), f"{column} is empty; fill it in")
    refuse(log, log["end"] < log["start"], "the span ends before its start; correct the times")
    return log.fillna("")


def _checked(spans: pd.DataFrame, scene: Scene | None) -> pd.DataFrame:
    """With the names spelled as in the scene. They may overlap, and may lack a target."""
    spans = _complete(spans.astype({"start": float, "end": float}))
    if scene is None or spans.empty:
        return spans
    is_taken_back = (spans["target"] == "").to_numpy()
    named = check_label_names(spans.assign(target=spans["target"].replace("", UNFOCUSED)), scene)
    return named.assign(target=named["target"].mask(is_taken_back, ""))


def _extended(
    log: pd.DataFrame, spans: pd.DataFrame, by: str, when: datetime | None
) -> pd.DataFrame:
    rows = spans.assign(by=by, when=when.isoformat(timespec="seconds") if when else "")
    longer = pd.concat([log, rows]).fillna("").rename_axis(log.index.name)
    longer.attrs = log.attrs
    return longer


def _touched(spans: pd.DataFrame) -> pd.DataFrame:
    return spans[spans["clamped"]] if "clamped" in spans else no_spans()


def _seconds(spans: pd.DataFrame) -> float:
    return (spans["end"] - spans["start"]).sum()
