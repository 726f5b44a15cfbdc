"""Naming each query after the step that asks for it, for Spark's UI, for tracebacks and for `--verbose`."""

import contextlib
import os
import sys
import time
import traceback
from collections.abc import Iterator

from mtls_spark.store.jvm import VERBOSE

_PIPELINE = "mtls_spark.pipeline."
_PLUMBING = (f"{_PIPELINE}reuse.", f"{_PIPELINE}segments")


@contextlib.contextmanager
def named_query(action: str) -> Iterator[str]:
    """Give a name such as `steps.embedding.embed_sentences: keep`."""
    callers = (f"{frame.f_globals['__name__']}.{frame.f_code.co_name}" for frame, _ in traceback.walk_stack(None))
    steps = (one for one in callers if one.startswith(_PIPELINE) and not one.startswith(_PLUMBING) and "<" not in one)
    step = next(steps, "mtls")
    name, start = f"{step.removeprefix(_PIPELINE)}: {action}", time.perf_counter()
    try:
        yield name
    except Exception as error:
        error.add_note(f"The query was {name}.")
        raise
    if os.environ.get(VERBOSE):
        print(f"{time.perf_counter() - start:8.2f} s  {name}", file=sys.stderr)
