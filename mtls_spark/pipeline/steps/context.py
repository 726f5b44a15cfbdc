"""What every step of a run is handed."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

import pyarrow as pa

from mtls_spark.config import Config
from mtls_spark.engine.cache import Cache
from mtls_spark.engine.seam import Engine
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.reuse.dated import Axis
from mtls_spark.pipeline.reuse.shelf import Shelf
from mtls_spark.store.release import code_digest
from mtls_spark.text.digest import digest


@dataclass(frozen=True)
class Context:
    engine: Engine
    cache: Cache
    config: Config
    progress: Progress
    encoder_version: str = ""

    @cached_property
    def version(self) -> str:
        """A digest of all code and settings: the version of a cache that is too cheap to deserve a finer one."""
        shaping = {name: section for name, section in asdict(self.config).items() if name != "run"}
        return digest(code_digest(), self.encoder_version, json.dumps(shaping, sort_keys=True))

    def shelf(self, name: str, version: str, columns: pa.Schema, axes: Mapping[str, Axis]) -> Shelf:
        return Shelf(self.engine, self.cache, name, version, columns, axes)
