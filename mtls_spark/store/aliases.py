"""Other names for local paths, for DuckDB, which takes a backslash for a separator."""

import atexit
import functools
import os
import shutil
import tempfile


def without_backslash(path: str) -> str:
    """Spell an absolute path through a link that lasts as long as the process, if it needs one."""
    if "\\" not in path:
        return path
    before, _, after = path.rpartition("\\")
    name, slash, rest = after.partition("/")
    return _link(f"{before}\\{name}") + slash + rest


@functools.cache
def _link(target: str) -> str:
    folder = tempfile.mkdtemp(prefix="mtls-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.symlink(target, f"{folder}/link")
    return f"{folder}/link"
