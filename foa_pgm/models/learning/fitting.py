"""A whole fit: what is free, each factor's own training, EM, and the record of it all."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import xarray as xr

from foa_pgm.errors import InputError, suggest, warn

from ..graph.factor import Factor
from ..graph.parameters import learned_fields, with_roles
from .em import Convergence


class Training(Convergence):
    """How a model was fitted, and on what.

    Attributes:
        meetings: Each one's name, and the SHA-256 of its files.
        roles: The roles that they had.
        standard_errors: If they were asked for: by "Factor.parameter", in each one's own shape.
    """

    meetings: tuple[dict[str, str], ...]
    roles: tuple[str, ...]
    standard_errors: dict[
        str, float | tuple[float, ...] | dict[str, float | tuple[float, ...]]
    ] = {}


def free_fields(factors: Sequence[Factor], freeze: str | Iterable[str]) -> set[str]:
    """Each "Factor.field" that a fit may set."""
    fields = [f"{factor.key}.{name}" for factor in factors for name in learned_fields(factor)]
    known = [factor.key for factor in factors] + fields
    frozen = {freeze} if isinstance(freeze, str) else set(freeze)
    if unknown := sorted(frozen.difference(known)):
        raise InputError(f"cannot freeze {unknown[0]!r}; {suggest(unknown[0], known)}")
    return {name for name in fields if not {name, name.partition(".")[0]} & frozen}


def roles_in(meetings: Sequence[xr.Dataset]) -> set[str]:
    return {str(role) for meeting in meetings for role in meeting["role"].values}


def before_em(factor: Factor, free: set[str], meetings: Sequence[xr.Dataset]) -> Factor:
    """With a value to learn for each role, and after any training of its own."""
    factor = with_roles(factor, roles_in(meetings), free)
    if not any(f"{factor.key}.{name}" in free for name in factor.trained):
        return factor
    trained = factor.learn([meeting for meeting in meetings if factor.applies_to(meeting)])
    if trained is factor:
        warn(f"{factor.key} learns only from labels, and found none that it can use")
    return trained


def record(
    ending: Convergence,
    meetings: Sequence[xr.Dataset],
    standard_errors: dict[str, Any],
    earlier: Training | None,
) -> Training:
    """The meetings of an `earlier` fit stay on record, since the model has seen them."""
    return Training(
        **dict(ending),
        meetings=(*(earlier.meetings if earlier else ()), *map(_identity, meetings)),
        roles=tuple(sorted(roles_in(meetings).union(earlier.roles if earlier else ()))),
        standard_errors=standard_errors,
    )


def _identity(meeting: xr.Dataset) -> dict[str, str]:
    sources = json.loads(meeting.attrs.get("sources", "{}"))
    hashes = {kind: source["sha256"] for kind, source in sources.items()}
    return {"name": meeting.attrs.get("name", "meeting")} | hashes
