"""What each step hands on has the columns that it declares."""

from unittest.mock import patch

import pytest

from benchmarks.caches import MemoryCache
from benchmarks.datasets import as_records
from benchmarks.synthetic import WordEncoder, planted_crawl
from mtls_spark.config import load_config
from mtls_spark.pipeline.progress import Progress
from mtls_spark.pipeline.steps import build
from mtls_spark.pipeline.steps.articles.versions import SETTLED
from mtls_spark.pipeline.steps.reading import ARTICLE, SENTENCE
from mtls_spark.pipeline.steps.stories.found import PLACED
from mtls_spark.store.schemas import BUILT
from tests.duck import DuckEngine


class Typed(MemoryCache):
    """Spark refuses a file whose types are not the declared ones."""

    def pieces(self, name, version, schema):
        for rows in self.tables.get((name, version), []):
            assert [(one.name, one.type) for one in rows.schema] == [(one.name, one.type) for one in schema], name
        return super().pieces(name, version, schema)


@pytest.mark.parametrize("preset", [None, "paper"])
def test_the_steps_give_their_declared_columns(preset):
    records, config = as_records(planted_crawl(20, 2, 80)), load_config(preset, ["encoder.languages=all"])
    with patch.object(build, "write_timelines", wraps=build.write_timelines) as watched:
        tables = build.build(DuckEngine(), Typed(), records, config, WordEncoder(), Progress())
    articles, readings, events, stories = watched.call_args.args[1]
    dated = [(articles.records, SETTLED), (articles.used, SETTLED), (readings.articles, ARTICLE)]
    dated += [(rows, SENTENCE) for rows in (readings.filed_sentences, events.sentences, events.selected)]
    handed = [(rows.whole(), declared) for rows, declared in dated]
    handed += [(stories.articles, PLACED), (stories.related, BUILT["related"])]
    handed += [(tables[name], declared) for name, declared in BUILT.items()]
    for frame, declared in handed:
        assert frame.select(declared.names).cast(declared).schema == declared
    assert stories.articles.num_rows == 20 and tables["entries"].num_rows
