"""A focus with no words, paths or names. Only what is known to be harmless is carried over."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from foa_pgm.data.meeting import scene_of, utterances
from foa_pgm.errors import InputError, suggest
from foa_pgm.scene.scene import UNFOCUSED, Scene, name_key

_HARMLESS = ("version", "foa_pgm", "method", "path", "adaptation", "log_likelihood", "clamped")
_ROLES = ("person", "screen", "table", "object", UNFOCUSED)
_TELLING_LETTERS = 3  # A shorter part of a name counts only as a whole word.


class Codes:
    """What stands for each name, throughout a corpus.

    Args:
        keep: The manifest's columns whose values stay.

    Attributes:
        given: By kind, the code of each name that was replaced.
        kept: The names that were not.
    """

    def __init__(self, keep: Collection[str] = ()) -> None:
        self.given: dict[str, dict[str, str]] = {}
        self.kept: set[str] = set()
        self._keep, self._private = keep, set[str]()
        self._columns: set[str] = set()

    def learn(self, focuses: Iterable[xr.Dataset]) -> None:
        """Whose names must not stand within other names, such as that of `Ann's laptop`."""
        for focus in focuses:
            scene = scene_of(focus)
            voices = (voice for one in scene.participants.values() for voice in one.voice or ())
            for name in (*_people(scene), *voices, *_json(focus, "ids").values()):
                self._private.update(_words(name))
            self._columns.update(_json(focus, "about"))
        for column in set(self._keep) - self._columns:
            advice = suggest(column, self._columns) if self._columns else "leave out --keep"
            raise InputError(f"no meeting has a column {column!r} to keep; {advice}")

    def anonymous(self, focus: xr.Dataset) -> xr.Dataset:
        scene = scene_of(focus)
        roles = {
            one.role: one.role if one.role in _ROLES else self._unless_telling("role", one.role)
            for one in scene.targets.values()
        }
        people = {name: self._code("person", name) for name in _people(scene)}
        names = people | {
            name: self._unless_telling("target", name)
            for name in scene.targets
            if name not in people
        }
        said = utterances(focus).assign(text="")
        said["speaker"] = said["speaker"].map(names).fillna("")
        attrs = {key: focus.attrs[key] for key in _HARMLESS if key in focus.attrs} | {
            "name": self._code("meeting", focus.attrs.get("name", "")),
            "scene": _scene(scene, names, roles).model_dump_json(exclude_none=True),
            "utterances": json.dumps(said.to_numpy().tolist()),
            "about": json.dumps(self._conditions(_json(focus, "about"))),
            "ids": json.dumps(
                {names[p]: self._code("id", i) for p, i in _json(focus, "ids").items()}
            ),
        }
        if model := _json(focus, "model"):
            model.pop("training", None)  # It names meetings.
            attrs["model"] = json.dumps(_with_roles(model, roles))
        if count := len(_json(focus, "warnings")):
            attrs["warnings"] = json.dumps([f"The original has {count} warnings, left out here."])
        return _renamed(focus, names, roles).drop_attrs().assign_attrs(attrs)

    def _conditions(self, about: dict[str, str]) -> dict[str, str]:
        conditions = {}
        for column, value in about.items():
            name = self._unless_telling("column", column)
            coding = self._unless_telling if column in self._keep else self._code
            conditions[name] = coding(name, value)
        return conditions

    def _code(self, kind: str, name: str) -> str:
        own = self.given.setdefault(kind, {})
        return own.setdefault(name, f"{kind}_{len(own) + 1}")

    def _unless_telling(self, kind: str, name: str) -> str:
        key, words = name_key(name), _words(name)
        # Scripts such as Chinese have short names, and no spaces.
        if re.search(r"[/\\]|_\d+$", name) or any(
            part in (key if len(part.encode()) >= _TELLING_LETTERS else words)
            for part in self._private
        ):
            return self._code(kind, name)
        self.kept.add(name)
        return name


def _people(scene: Scene) -> list[str]:
    return scene.people + [name for name, one in scene.targets.items() if one.role == "person"]


def _words(name: str) -> Sequence[str]:
    return re.findall(r"[^\W_]+", name_key(name))


def _json(focus: xr.Dataset, attribute: str) -> Any:
    return json.loads(focus.attrs.get(attribute, "{}"))


def _scene(scene: Scene, names: dict[str, str], roles: dict[str, str]) -> Scene:
    """Without its cameras and voices, which serve only to read recordings."""
    names = names | {UNFOCUSED: UNFOCUSED}
    participants = {
        names[name]: one.model_dump(exclude={"voice"})
        | {"looks_at": one.looks_at and [names[target] for target in one.looks_at]}
        | {"examples": one.examples and {names[key]: at for key, at in one.examples.items()}}
        for name, one in scene.participants.items()
    }
    targets = {
        names[name]: one.model_dump()
        | {"role": roles[one.role]}
        | {"angles": one.angles and {names[person]: at for person, at in one.angles.items()}}
        for name, one in scene.targets.items()
    }
    return Scene.model_validate({"participants": participants, "targets": targets})


def _with_roles(values: Any, roles: dict[str, str]) -> Any:
    """A model's file, whose factors know targets only by their roles."""
    if isinstance(values, dict):
        return {roles.get(key, key): _with_roles(value, roles) for key, value in values.items()}
    if isinstance(values, list):
        return [_with_roles(value, roles) for value in values]
    return roles.get(values, values) if isinstance(values, str) else values


def _renamed(focus: xr.Dataset, names: dict[str, str], roles: dict[str, str]) -> xr.Dataset:
    def swapped(name: str, new: dict[str, str]) -> tuple[tuple, np.ndarray]:
        swap = np.vectorize(lambda old: new.get(old, old), otypes=[object])
        return focus[name].dims, swap(focus[name].values)

    text = {name for name, one in focus.data_vars.items() if one.dtype.kind in "OSUT"}
    named = {
        name: swapped(name, names) for name in ("target", "clamped", "example") if name in text
    }
    labelled = [name for name in ("person", "candidate", "mover") if name in focus.coords]
    return (
        focus.drop_vars(text)
        .assign(named | {"role": swapped("role", roles)})
        .assign_coords({name: swapped(name, names) for name in labelled})
    )
