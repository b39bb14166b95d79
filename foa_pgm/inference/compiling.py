"""What XLA is told about our loops, for speed. No other file knows its options."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import jax
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata

# With this a maximum drops NaN, so it is only for kernels whose potentials have been checked.
_DROPS_NAN = "xla_cpu_enable_fast_min_max"
_WANTED: dict[str, Any] = {
    # A frame's operations last microseconds; handing them to other threads doubles their cost.
    # The second pass would remove the barriers of `kept`.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,cse_barrier_expander",
    "xla_cpu_prefer_vector_width": 512,
    _DROPS_NAN: True,
}


@cache
def _accepted_options() -> dict[str, Any]:
    """XLA's options come and go, and it refuses one that it does not know."""

    def accepts(options: dict[str, Any]) -> bool:
        try:
            jax.jit(lambda: None).lower().compile(options)
        except jax.errors.JaxRuntimeError:
            return False
        return True

    if accepts(_WANTED):
        return _WANTED
    return {name: value for name, value in _WANTED.items() if accepts({name: value})}


def compiled[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """`jax.jit` with the options that change no result."""
    options = {name: value for name, value in _accepted_options().items() if name != _DROPS_NAN}
    return jax.jit(function, compiler_options=options)


def kernel[R](function: Callable[..., R]) -> Callable[..., R]:
    """`jax.jit` with all options, which are settled at the first call. Argument 0 is static."""
    jit = cache(lambda: jax.jit(function, static_argnums=0, compiler_options=_accepted_options()))

    @wraps(function)
    def call(*arguments: object) -> R:
        with jax.core.eval_context():  # Its arrays are plain, even if its caller is being traced.
            return jit()(*arguments)

    return call


def kept(x: Array, message: Array | None = None) -> Array:
    """`x` is stored, where XLA would compute it again for each use in a loop over `message`."""
    # XLA compiles a loop over under a kilobyte as one function, which cannot hold a barrier.
    return lax.optimization_barrier(x) if (x if message is None else message).size > 256 else x


def as_one_function(function: Callable[[], Any]) -> Any:
    """Its result, with no dispatch between operations. It may hold no barrier or matrix product."""
    return set_xla_metadata(jax.jit(function)(), xla_cpu_small_call="true", inlineable="false")
