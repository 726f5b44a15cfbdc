"""numba's compiler, with a cache wherever one can be written: every Python worker would otherwise compile anew."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba

from mtls_spark.text.scratch import scratch_folder


def compiled(function: Callable[..., Any], *, reorder: bool = False) -> Any:
    """Compile on first use, and keep the machine code beside the package, in the home, under /tmp, or nowhere.

    `reorder` lets a float sum be vectorized. Its rounding then depends on the type of CPU.
    """
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", fastmath=reorder)
    with suppress(RuntimeError):  # numba's way of saying that it has nowhere to write
        return jit(cache=True)
    settings: Any = numba.config
    before, settings.CACHE_DIR = settings.CACHE_DIR, str(scratch_folder() or "")
    try:
        return jit(cache=True)
    except RuntimeError:
        return jit()
    finally:
        settings.CACHE_DIR = before
