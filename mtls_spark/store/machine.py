"""The cores and the memory that this process may use. In a container they are the container's, not the host's."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")  # cgroups 2 and 1
_CORE_MB = 1536  # a Python worker, and its share of the engine's memory


def memory_mb() -> int:
    limits = (Path(file).read_text().strip() for file in _MEMORY_LIMITS if os.path.exists(file))
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdecimal())]) >> 20


def count_cores() -> int:
    """Count the cores for whose workers there is memory."""
    import loky

    return max(1, min(loky.cpu_count(), memory_mb() // _CORE_MB))


def default_memory_mb() -> int:
    """Choose the memory for an engine's queries on this machine: the JVM's heap, or DuckDB's limit."""
    return max(512, min(768 + 256 * count_cores(), memory_mb() // 3))


@contextlib.contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for a while."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
