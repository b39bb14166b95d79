"""Shorthands for common seating plans."""

import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Shape = Literal["round_table", "two_rows", "row"]
EYE_HEIGHT, TABLE_HEIGHT = 1.2, 0.75
_TABLE_GAP = 0.25  # From a head to the table's edge.


class Layout(BaseModel):
    """Seats around a table at the origin, or side by side. People are listed anticlockwise.

    Attributes:
        people: A count, which gives P1, P2, ..., or the names.
        spacing: Metres between neighbours in a row.
        across: Metres between people who sit opposite each other. The default suits the count.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    shape: Shape
    people: int | tuple[str, ...] = Field(union_mode="left_to_right")
    spacing: float = Field(default=0.9, gt=0)
    across: float | None = Field(default=None, gt=2 * _TABLE_GAP)

    def expand(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The participants and targets that this stands for, as a scene file gives them."""
        count = self.people if isinstance(self.people, int) else len(self.people)
        if not 1 <= count <= 1000:
            raise ValueError("a layout seats from 1 to 1000 people")
        names = [f"P{i + 1}" for i in range(count)] if self.people == count else self.people
        assert not isinstance(names, int)
        if len(set(names)) < count:
            raise ValueError("the layout lists a name twice")
        seats, table = getattr(self, f"_{self.shape}")(count)
        participants = {
            name: {"position": _rounded(x, y, EYE_HEIGHT), "facing": _rounded(facing)[0]}
            for name, (x, y, facing) in zip(names, seats)
        }
        if table is None:
            return participants, {}
        top = {"position": [0, 0, TABLE_HEIGHT], "size": _rounded(*table, 0), "role": "table"}
        return participants, {"table": top}

    def _round_table(self, count: int) -> tuple[list, tuple[float, float]]:
        radius = (self.across or max(1.6, count * self.spacing / math.pi)) / 2
        angles = [2 * math.pi * i / count - math.pi / 2 for i in range(count)]
        seats = [
            (radius * math.cos(a), radius * math.sin(a), math.degrees(a) % 360 - 180)
            for a in angles
        ]
        side = (radius - _TABLE_GAP) * math.sqrt(math.pi)  # A square of the table's area.
        return seats, (side, side)

    def _two_rows(self, count: int) -> tuple[list, tuple[float, float]]:
        near, across = (count + 1) // 2, self.across or 1.5
        seats = [(x, -across / 2, 90) for x in self._line(near)]
        seats += [(-x, across / 2, -90) for x in self._line(count - near)]
        return seats, (near * self.spacing, across - 2 * _TABLE_GAP)

    def _row(self, count: int) -> tuple[list, None]:
        return [(x, 0, 90) for x in self._line(count)], None

    def _line(self, count: int) -> list[float]:
        return [(i - (count - 1) / 2) * self.spacing for i in range(count)]


def _rounded(*values: float) -> list[float]:
    return [round(value, 3) + 0.0 for value in values]
