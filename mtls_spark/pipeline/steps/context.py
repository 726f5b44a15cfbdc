"""What every step of a run is handed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from mtls_spark.config import Config, shaping
from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine
from mtls_spark.method.choice import Method, method_of
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.reuse.dated import Axis
from mtls_spark.pipeline.reuse.shelf import Shelf
from mtls_spark.store.release import cache_version


@dataclass(frozen=True)
class Context:
    engine: Engine
    cache: Cache
    config: Config
    progress: Progress
    encoder_version: str = ""

    @cached_property
    def version(self) -> str:
        return cache_version(self.encoder_version, shaping(self.config))

    @cached_property
    def method(self) -> Method:
        return method_of(self.config)

    def shelf(self, name: str, columns: pa.Schema, axes: Mapping[str, Axis], settings: object = None) -> Shelf:
        """A step that is handed only some `settings` keeps its results when the others change."""
        version = self.version if settings is None else cache_version(settings)
        return Shelf(self.engine, self.cache, name, version, columns, axes)
