"""What XLA is told about our loops. None of it changes a result, only the speed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata

OPTIONS: dict[str, Any] = {
    # A frame's operations last microseconds; handing them to other threads doubles their cost.
    # The second pass would remove the barriers of `kept`.
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner,cse_barrier_expander",
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_enable_fast_min_max": True,
}
if jax.__version_info__ < (0, 11):
    # There the default emitter leaves a person's turn unvectorised, which is 15 times slower.
    OPTIONS["xla_cpu_use_fusion_emitters"] = False
kernel = partial(jax.jit, static_argnums=0, compiler_options=OPTIONS)


def kept(x: Array, message: Array | None = None) -> Array:
    """`x` is stored, where XLA would compute it again for each use in a loop over `message`."""
    # XLA compiles a loop over under a kilobyte as one function, which cannot hold a barrier.
    return lax.optimization_barrier(x) if (x if message is None else message).size > 256 else x


def as_one_function(function: Callable[[], Any]) -> Any:
    """Its result, with no dispatch between operations. It may hold no barrier or matrix product."""
    return set_xla_metadata(jax.jit(function)(), xla_cpu_small_call="true", inlineable="false")
