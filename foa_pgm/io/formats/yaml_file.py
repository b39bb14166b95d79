"""YAML, checked by pydantic, with errors that name the line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from foa_pgm.errors import InputError, suggest

from ..files import check_size, read_text

Place = tuple[str | int, ...]
_MAX_BYTES, _MAX_VALUES, _MAX_DEPTH = 2**22, 500_000, 20


class YamlFile:
    """A file's `data`, in which every value is text until a schema says otherwise.

    That keeps names such as `no` and `007` as they were typed. An emptied section is dropped.
    """

    def __init__(self, path: Path, text: str | None = None) -> None:
        """With `text`, the path only names it in errors."""
        self.path = path
        self._lines: dict[Place, int] = {}
        if text:
            check_size(path, _MAX_BYTES, text)
        try:
            root = yaml.compose(text or read_text(path, _MAX_BYTES), yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(
                f"{path}, line {line}: not valid YAML ({error.problem}); "
                "check the brackets and colons, and indent with spaces"
            ) from None
        except yaml.YAMLError, RecursionError:
            raise InputError(f"{path} is not valid YAML; save it as plain text") from None
        if root is None:
            raise InputError(f"{path} has only comments; fill it in")
        self.data = self._convert(root, ())

    def error(self, place: Place, message: str) -> InputError:
        known = next(place[:n] for n in range(len(place), -1, -1) if place[:n] in self._lines)
        if not known:
            return InputError(f"{self.path}: {message}")
        keys = ".".join(key for key in known if isinstance(key, str))
        return InputError(
            f"{self.path}, line {self._lines[known]}{keys and f' ({keys})'}: {message}"
        )

    @contextmanager
    def checking(self, schema: type[BaseModel], place: Place = ()) -> Iterator[None]:
        """Turn a failed validation of the value at `place` into one clear error."""
        try:
            yield
        except ValidationError as failure:
            # A misspelt key also shows up as a missing one; the misspelling is the cause.
            error = min(failure.errors(), key=lambda e: e["type"] != "extra_forbidden")
            raise self.error(place + error["loc"], _explain(error, schema)) from None

    def _convert(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > _MAX_VALUES or len(place) > _MAX_DEPTH:
            raise InputError(f"{self.path} expands too far; remove its aliases or nesting")
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*place, i)) for i, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        merged, own = {}, {}
        for key, value in node.value:
            name = str(key.value).strip()
            self._lines[(*place, name)] = key.start_mark.line + 1
            if name in own:
                raise self.error((*place, name), f"{name!r} appears twice; rename or remove one")
            own[name] = self._convert(value, (*place, name))
        if isinstance(own.get("<<"), dict):
            merged = own.pop("<<")
        return merged | {name: value for name, value in own.items() if place or value is not None}


def _explain(error: ErrorDetails, schema: type[BaseModel]) -> str:
    key = error["loc"][-1] if error["loc"] else ""
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {key!r}; {suggest(str(key), _keys(schema, error['loc'][:-1]))}"
        case "missing" if isinstance(key, int):
            return f"has only {len(error['input'])} values; add the rest"
        case "missing":
            return f"{key!r} is missing; add it"
        case "value_error":
            return str(error["ctx"]["error"])
        case "model_type" | "dict_type":
            return "expected `key: value` entries here"
        case "tuple_type":
            return "expected a list in square brackets here"
    return f"{error['msg']} (got {error['input']!r:.40})"


def _keys(schema: type[BaseModel], place: Place) -> list[str]:
    """The keys that a schema allows at a place."""
    root = node = schema.model_json_schema()
    for key in place:
        node = (
            node.get("properties", {}).get(key) or node.get("items") or node["additionalProperties"]
        )
        node = node.get("anyOf", [node])[0]
        node = root["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    return list(node["properties"])
