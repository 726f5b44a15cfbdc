"""Spark SQL on tables in the driver's memory, each query as one job of one task.

On a few thousand rows a shuffle, a broadcast or a generated class costs far more than the rows do. Here every table is
one partition, which already satisfies any join, window or grouping.
"""

import threading
import weakref
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from mtls_spark.engine.arrow import from_arrow, to_arrow

_OPTIONS = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.optimizer.disableHints": "true",
    # Spark multiplies the sizes of a join's sides, and would shuffle a partition that it takes for a large one.
    "spark.sql.maxSinglePartitionBytes": str((1 << 63) - 1),
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.subexpressionElimination.enabled": "false",
    "spark.sql.execution.replaceHashWithSortAgg": "false",
}
_NAMES = map("mtls_{}".format, count())  # unlike a generator, it can be shared by threads


class Held:
    """A frame whose rows are in the driver's memory."""

    def __init__(self, rows: pa.Table) -> None:
        self.rows = rows
        self.size = rows.nbytes
        self.name = next(_NAMES)


class Query:
    """A frame that has not been computed. `{name}` in its text stands for `sources[name]`."""

    def __init__(self, text: str, sources: Mapping[str, Any]) -> None:
        self.text = text
        self.sources = sources
        self.name = next(_NAMES)
        self.result: Held | None = None  # once it has been computed

    def flatten(self) -> tuple[str, list[Any]]:
        """Spell this query and those beneath it as one statement, which Spark analyzes once. List what it reads."""
        named: dict[str, str] = {}
        leaves: dict[int, Any] = {}
        text = self._spell(named, leaves)
        if named:
            earlier = ", ".join(f"{name} AS ({own}\n)" for name, own in named.items())
            text = f"WITH {earlier} SELECT * FROM ({text}\n)"
        return text, list(leaves.values())

    def _spell(self, named: dict[str, str], leaves: dict[int, Any]) -> str:
        """Add to `named` the text of each query beneath this one, the deepest first, and to `leaves` the rest."""
        names = {}
        for alias, source in self.sources.items():
            frame = (source.result or source) if isinstance(source, Query) else source
            if not isinstance(frame, Query):
                leaves[id(frame)] = frame
            elif frame.name not in named:
                named[frame.name] = frame._spell(named, leaves)
            names[alias] = frame.name if isinstance(frame, Held | Query) else alias
        return self.text.format(**names)


class SingleTask:
    """Runs queries on held frames, in a copy of the session: the given one keeps its options and gains no views."""

    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark
        given: Any = spark
        self._session = given._jsparkSession.cloneSession()
        options = self._session.conf()
        for name, value in _OPTIONS.items():
            options.set(name, value)
        self._catalog = self._session.sessionState().catalog()
        self._views: weakref.WeakSet[Held] = weakref.WeakSet()
        self._unused: list[str] = []
        self._sending = threading.Lock()

    def run(self, text: str, frames: Iterable[Held]) -> pa.Table:
        """Run a statement that reads these frames, by their names."""
        for frame in frames:
            self._send(frame)
        return to_arrow(DataFrame(self._session.sql(text), self._spark))

    def _send(self, frame: Held) -> None:
        with self._sending:
            while self._unused:
                self._catalog.dropTempView(self._unused.pop())
            if frame not in self._views:
                from_arrow(self._spark, frame.rows, self._session).coalesce(1).createOrReplaceTempView(frame.name)
                self._views.add(frame)
                weakref.finalize(frame, self._unused.append, frame.name)
