"""A place for files that only save time, on machines whose home may be read-only."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path


def scratch_folder() -> Path | None:
    """Return a folder that only this user can write, in the user's cache or else under /tmp. None if there is none."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for locate in (lambda: Path(home, "mtls-spark"), lambda: Path(tempfile.gettempdir(), f"mtls-spark-{os.getuid()}")):
        with suppress(OSError):
            folder = locate()
            if not folder.is_absolute():
                continue
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Compiled code is loaded from here, so a folder that someone else prepared will not do.
            found = folder.lstat()
            private = stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o022
            if private and os.access(folder, os.W_OK):
                return folder
    return None
