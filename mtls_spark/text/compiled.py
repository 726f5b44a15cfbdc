"""numba's compiler, with a cache wherever one can be written: every Python worker would otherwise compile anew."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from mtls_spark.text.scratch import scratch_folder

_KNOWN_RELEASES = ("0.68.",)  # of numba: `_QuickCache` relies on their private parts


class _QuickCache(FunctionCache):
    """Loads machine code with numba's runtime alone. numba would first load its whole compiler, in every process."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def compiled(function: Callable[..., Any], *, reorder: bool = False) -> Any:
    """Compile on first use, and keep the machine code beside the package, in the home, under /tmp, or nowhere.

    `reorder` lets a float sum be vectorized. Its rounding then depends on the type of CPU.
    """
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", fastmath=reorder)

    def cached() -> Any:
        if not numba.__version__.startswith(_KNOWN_RELEASES):
            return jit(cache=True)
        kernel: Any = jit()
        kernel._cache = _QuickCache(function)
        return kernel

    with suppress(RuntimeError):  # numba's way of saying that it has nowhere to write
        return cached()
    settings: Any = numba.config
    before, settings.CACHE_DIR = settings.CACHE_DIR, str(scratch_folder() or "")
    try:
        return cached()
    except RuntimeError:
        return jit()
    finally:
        settings.CACHE_DIR = before
