"""numba's compiler, with a cache wherever one can be written: every Python worker would otherwise compile anew."""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the machine code beside the package, in the home, under /tmp, or nowhere."""
    jit = partial(numba.njit, function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # numba's way of saying that it can write in neither of the first two
        return jit(cache=True)
    settings: Any = numba.config
    before, settings.CACHE_DIR = settings.CACHE_DIR, str(scratch_folder() or "")
    try:
        return jit(cache=True)
    except RuntimeError:
        return jit()
    finally:
        settings.CACHE_DIR = before


def scratch_folder() -> Path | None:
    """Return a folder under /tmp that only this user can write, or None."""
    with suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"mtls-spark-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        # Compiled code is loaded from here, so a folder that someone else prepared will not do.
        found = folder.lstat()
        if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o022:
            return folder
    return None
