"""A model's factors as text."""

from collections.abc import Iterator, Mapping

from .graph.factor import Factor
from .graph.parameters import Value, learned_fields


def lines_of(factor: Factor, standard_errors: Mapping[str, Value]) -> Iterator[str]:
    yield f"  {factor.key}"
    for name, value in factor:
        if name not in ("name", "local"):
            note = "" if name in learned_fields(factor) else "  (setting)"
            yield f"    {name}: {_text(value, standard_errors.get(f'{factor.key}.{name}'))}{note}"


def _text(value: Value, error: Value = None) -> str:
    match value:
        case dict():
            errors = error or dict.fromkeys(value)
            return ", ".join(f"{key} {_text(entry, errors[key])}" for key, entry in value.items())
        case tuple() | list():
            return f"({', '.join(map(_text, value, error or [None] * len(value)))})"
        case float():
            return f"{value:.3g}" if error is None else f"{value:.3g} ± {error:.2g}"
        case str():
            return value
    return repr(value)
