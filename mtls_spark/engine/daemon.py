"""The parent of Spark's Python workers in local mode. What it imports once, each worker has from its first moment."""

import gc
import os
import sys
from importlib.machinery import PathFinder


def main() -> None:
    _drop_archives()
    import pandas  # noqa: F401
    import pyarrow.compute  # noqa: F401
    from pyspark.daemon import manager

    gc.freeze()  # Spark collects garbage after every task
    manager()


def _drop_archives() -> None:
    """Take off the path Spark's jar, and its zipped pyspark where that is a copy of the installed one.

    Python would compile the copy at every start, and read the index of each archive again for every task.
    """
    installed = PathFinder.find_spec("pyspark", [path for path in sys.path if not path.endswith(".zip")])
    home = os.path.dirname(installed.origin) if installed and installed.origin else None
    for path in list(sys.path):
        if path.endswith(".jar") or (home and path.startswith(home + os.sep) and path.endswith(".zip")):
            sys.path.remove(path)
            sys.path_importer_cache.pop(path, None)


if __name__ == "__main__":
    main()
