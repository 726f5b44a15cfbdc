import os
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pytest

from mtls_spark import sample
from mtls_spark.config import Config, load_config
from mtls_spark.engine.spark import SparkEngine
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.reuse.dated import Dated, Tally
from mtls_spark.pipeline.run import run
from mtls_spark.pipeline.steps.context import Context
from mtls_spark.pipeline.steps.embedding import embed_sentences
from mtls_spark.text.digest import digest
from mtls_spark.text.encoder import ModelEncoder, _load, load_encoder
from tests.nightly import engine_cache


@dataclass(frozen=True)
class Watched(ModelEncoder):
    """Leaves a line in a file for each call, which says whether it had to load the model."""

    log: Path = field(kw_only=True)

    def encode(self, texts):
        before = _load.cache_info().misses
        vectors = super().encode(texts)
        with self.log.open("a") as log:
            print(os.getpid(), "loaded" if _load.cache_info().misses > before else "reused", file=log)
        return vectors


@pytest.mark.spark
def test_a_hundred_partitions_load_the_model_once_for_each_core(spark, tmp_path):
    # Earlier tests may have left idle workers, which Spark would take in turn. Another environment has a fresh pool.
    spark.sparkContext.environment["MTLS_TEST_POOL"] = tmp_path.name
    try:
        engine = SparkEngine(spark, str(tmp_path / "work"), partitions=100)
        texts = [f"Report {number}." for number in range(600)]
        sentences = engine.table(pa.table({"text_key": [digest(text) for text in texts], "text": texts}))
        encoder = Watched(load_encoder(Config().encoder).model, 64, log=tmp_path / "log")
        context = Context(engine, engine_cache(engine), Config(), Progress())
        vectors = embed_sentences(context, Dated([Tally(0, "", 600, 0)], lambda days: sentences), [0], encoder)
    finally:
        del spark.sparkContext.environment["MTLS_TEST_POOL"]
    calls = encoder.log.read_text()
    assert engine.count(vectors) == 600
    assert len(calls.splitlines()) >= 95
    assert 1 <= calls.count("loaded") <= spark.sparkContext.defaultParallelism


@pytest.mark.spark
@pytest.mark.torch
def test_the_job_runs_on_sentence_transformers(spark, tmp_path):
    config = load_config(settings={"encoder.model": "sentence-transformers/all-MiniLM-L6-v2"})
    outcome = run([str(sample.articles_path())], str(tmp_path), config, engine_name="spark")
    assert outcome.summary["model"] == config.encoder.model
    assert outcome.summary["sentences_embedded"] > 50
    assert outcome.run.read("timelines").num_rows >= len(sample.reference_paths())
