"""How a factor marks what can be learned."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import logit

_RANGES = {"real": (-np.inf, np.inf), "positive": (0, np.inf), "probability": (0, 1)}


@dataclass(frozen=True)
class Learned:
    """Marks a field as a parameter: a number, a tuple, or a dict of those by role.

    Fitting puts a normal prior on each number, or on its log or logit, centred on its value in the
    model that the fit starts from.

    Attributes:
        spread: That prior's standard deviation.
        above: A floor for a positive parameter.
    """

    spread: float = 1.0
    kind: Literal["real", "positive", "probability"] = "real"
    above: float = 0.0

    def moved(self, value: Array, deviation: Array) -> Array:
        """The value at `deviation` standard deviations of the prior."""
        shift = self.spread * deviation
        if self.kind == "positive":
            return self.above + (value - self.above) * jnp.exp(shift)
        if self.kind == "probability":
            return jnp.clip(jax.nn.sigmoid(logit(value) + shift), 1e-6, 1 - 1e-6)
        return value + shift

    def check(self, name: str, value: Any) -> None:
        low, high = _RANGES[self.kind]
        low = max(low, self.above) if self.kind == "positive" else low
        if not all(low < number < high for number in jax.tree.leaves(value)):
            limit = f"above {low:g}" if high == np.inf else f"between {low:g} and {high:g}"
            raise ValueError(f"{name} must be {limit}")


class PerMeeting(NamedTuple):
    """Values that are fitted afresh to every meeting, with a normal prior around zero.

    Attributes:
        dims: Dimensions of the meeting, such as ("person", "angle").
        spread: The prior's standard deviation.
        limit: Beyond this size, the user is warned that the scene does not fit the data.
    """

    dims: tuple[str, ...]
    spread: float
    limit: float = np.inf


Real = Annotated[float, Learned()]
Positive = Annotated[float, Learned(kind="positive")]
Probability = Annotated[float, Learned(kind="probability")]
