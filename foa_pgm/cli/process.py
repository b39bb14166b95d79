"""Settings for the whole process, which a command may change and a library call may not."""

import os
from pathlib import Path

import platformdirs


def keep_compiled_code() -> None:
    """Compiling takes longer than decoding, so it is not repeated in each run."""
    import jax

    # On a GPU, the first of several workers would otherwise take most of the memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", platformdirs.user_cache_dir("foa_pgm"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def load_plugins(plugins: list[Path] | None) -> None:
    """For commands that have no workers. The others pass their plugins on."""
    from foa_pgm.pipeline.models import run_plugins

    keep_compiled_code()
    run_plugins(plugins or ())
