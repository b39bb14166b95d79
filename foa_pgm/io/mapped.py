"""Any table, read through a source's columns, names and units."""

from collections.abc import Mapping, Sequence

import pandas as pd

from foa_pgm.errors import InputError, suggest
from foa_pgm.scene.scene import name_key

from .formats.csv_file import NAMES, TIMES, read_table
from .sources import SECONDS, Source


def read_mapped(
    source: Source, required: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """The table with our columns' names, and times in seconds."""
    known = [*required, *optional]
    if unknown := [name for name in source.columns if name not in known]:
        name = unknown[0]
        raise InputError(f"{source.path}: no column of ours is {name!r}; {suggest(name, known)}")
    theirs = {name: column.removeprefix("-") for name, column in source.columns.items()}
    theirs |= {
        n: n for n in known if n not in theirs and (n in required or n not in theirs.values())
    }
    table = read_table(
        source.path,
        [theirs[name] for name in dict.fromkeys([*required, *source.columns])],
        list(theirs.values()),
        text=[theirs[name] for name in NAMES if name in theirs],
        times=[theirs[name] for name in TIMES if name in theirs],
        others="ignore" if source.columns else "warn",
    )
    ours = {name: column for name, column in theirs.items() if column in table}
    table = table[list(ours.values())].set_axis(list(ours), axis=1)
    for name, column in source.columns.items():
        if column.startswith("-") and name not in NAMES:
            table[name] = -table[name]
    return in_seconds(table, source)


def in_seconds(table: pd.DataFrame, source: Source) -> pd.DataFrame:
    """With the source's `time_unit` applied, after which the times are not doubted."""
    if source.time_unit is None:
        return table
    if source.time_unit == "frames" and not source.rate:
        raise InputError(f"{source.path}: times in frames need a `rate`")
    scale = SECONDS.get(source.time_unit) or 1 / (source.rate or 1)
    table = table.assign(**{n: scale * table[n] for n in table.columns.intersection(TIMES)})
    table.attrs["time_unit"] = "s"
    return table


def shifted(table: pd.DataFrame, source: Source) -> pd.DataFrame:
    times = table.columns.intersection(TIMES)
    return table.assign(**{name: table[name] + source.offset for name in times})


def renamed(table: pd.DataFrame, column: str, names: Mapping[str, str | None]) -> pd.DataFrame:
    """Rows whose name maps to nothing are dropped."""
    if not names:
        return table
    new = {name_key(name): value for name, value in names.items()}
    values = table[column].map(lambda name: new.get(name_key(name), name) or "", "ignore")
    return table.assign(**{column: values})[(values != "") | (table[column] == "")]
