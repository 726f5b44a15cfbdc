"""Choosing the file system that a path lies on."""

import os
import re
import sys

from mtls_spark.store.files import Files, LocalFiles

_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
_HADOOP_HINTS = ("PYSPARK_GATEWAY_PORT", "HADOOP_CONF_DIR", "YARN_CONF_DIR")


def locate(path: str) -> tuple[Files, str]:
    """Choose the back end for a path, and spell the path for it. A plain path means what it means to Spark."""
    has_scheme = bool(_URI.match(path)) and not os.path.lexists(path)
    is_file_uri = has_scheme and path.startswith("file:")
    if (has_scheme and not is_file_uri) or _hadoop_may_differ():
        from mtls_spark.store import hadoop

        if (has_scheme and not is_file_uri) or not hadoop.default_is_local():
            return hadoop.HadoopFiles(), path
    return LocalFiles(), re.sub(r"^file:(//(localhost)?(?=/))?", "", path) if is_file_uri else path


def _hadoop_may_differ() -> bool:
    """Only under spark-submit, a Hadoop configuration or a running session can a plain path be other than local."""
    context = getattr(sys.modules.get("pyspark"), "SparkContext", None)
    return any(os.environ.get(name) for name in _HADOOP_HINTS) or bool(context and context._active_spark_context)
