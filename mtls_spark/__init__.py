"""Timelines from a crawl of news articles.

The names in `__all__` are the package's public interface. Each is imported on first use, so that the `mtls` command
and Spark's workers load only what they need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mtls_spark.config import Config, load_config
    from mtls_spark.errors import MtlsError, UsageError
    from mtls_spark.pipeline.api import Result, build_timelines
    from mtls_spark.pipeline.views import create_views
    from mtls_spark.store.reader import open_run
    from mtls_spark.text.dates import Mention, find_dates

__all__ = [
    "Config",
    "Mention",
    "MtlsError",
    "Result",
    "UsageError",
    "build_timelines",
    "create_views",
    "find_dates",
    "load_config",
    "open_run",
]
_HOMES = {
    "config": ("Config", "load_config"),
    "errors": ("MtlsError", "UsageError"),
    "pipeline.api": ("Result", "build_timelines"),
    "pipeline.views": ("create_views",),
    "store.reader": ("open_run",),
    "text.dates": ("Mention", "find_dates"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"mtls_spark.{module}"), name)
    raise AttributeError(f"module 'mtls_spark' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
