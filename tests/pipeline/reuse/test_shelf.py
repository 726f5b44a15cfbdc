import pyarrow as pa
import pytest

from benchmarks.caches import MemoryCache
from mtls_spark.pipeline.reuse.dated import Axis, cut_into_spans
from mtls_spark.pipeline.reuse.digests import with_digests
from mtls_spark.pipeline.reuse.shelf import Shelf, Unit, keyed
from mtls_spark.store.schemas import schema
from tests.duck import DuckEngine

COLUMNS = schema("day:int word")
MONDAY, TUESDAY, EMPTY, CORRECTED, REORDERED = (
    Unit(day, [{"day": day, "words": words}]) for day, words in [(1, "ab"), (2, "c"), (3, ""), (1, "az"), (1, "ba")]
)


def filled(cache, *units):
    """Return the units that were computed, and the shelf's rows by day."""
    computed = []

    def step(given):
        computed.extend(unit for unit in units if unit.key in given["key"].to_pylist())
        rows = [row | {"word": word} for row in given.to_pylist() for word in row["words"]]
        return pa.Table.from_pylist(rows, keyed(COLUMNS))

    shelf = Shelf(DuckEngine(), cache, "words", "1", COLUMNS, {"days": Axis("day")})
    shelf.fill(units, step)
    return computed, shelf.along("days")


def words(rows):
    return "".join(sorted(rows["word"].to_pylist()))


@pytest.fixture
def cache():
    cache = MemoryCache()
    assert filled(cache, MONDAY, TUESDAY, EMPTY)[0] == [MONDAY, TUESDAY, EMPTY]
    return cache


def test_only_missing_units_are_computed_and_only_live_ones_are_read(cache):
    computed, days = filled(cache, CORRECTED, TUESDAY, EMPTY)
    assert computed == [CORRECTED] and days.sizes == {1: 2, 2: 1}
    assert (words(days.whole()), words(days.on([1])), words(days.on([9]))) == ("acz", "az", "")


def test_a_digest_follows_the_rows_and_not_their_key_or_order(cache):
    first, reordered, corrected = (filled(cache, key, TUESDAY)[1] for key in (MONDAY, REORDERED, CORRECTED))
    assert first.digest([1, 2]) == reordered.digest([1, 2]) != corrected.digest([1, 2])
    assert first.digest([2]) == corrected.digest([2])


def test_a_lost_index_is_made_again_and_no_unit_is_stored_twice(cache):
    cache.tables = {name: tables for name, tables in cache.tables.items() if name[0] == "words"}
    computed, days = filled(cache, MONDAY, TUESDAY)
    assert not computed and words(days.whole()) == "abc"


def test_the_units_of_a_lost_piece_are_computed_again(cache):
    del cache.tables["words", "1"]
    computed, days = filled(cache, MONDAY, TUESDAY, EMPTY)
    assert computed == [MONDAY, TUESDAY] and words(days.whole()) == "abc"


def test_a_step_gets_the_days_that_its_changed_units_read_and_no_others(cache):
    def follow(*units):
        days, seen = filled(cache, *units)[1], []
        shelf = Shelf(DuckEngine(), cache, "next", "1", schema("n:int"), {})
        reading = [Unit(day, [{"n": day}], [(days, [day])]) for day in (1, 2)]
        shelf.fill(reading, lambda given, rows: seen.append(words(rows)) or given)
        return seen

    assert [follow(MONDAY, TUESDAY), follow(REORDERED, TUESDAY), follow(CORRECTED, TUESDAY)] == [["abc"], [], ["az"]]


ROW = {"text": "a", "size": 1, "score": 0.5, "vector": b"\x00", "names": [{"name": "b", "days": 1}], "none": None}
OTHERS = {"text": None, "size": 2, "score": 0.5001, "vector": b"\x01", "names": [{"name": "b", "days": 2}], "none": "a"}
VARIED = pa.Table.from_pylist([ROW | {name: other} for name, other in OTHERS.items()] + [ROW, ROW | {"names": []}])


def digests(engine):
    return sorted(engine.collect(with_digests(engine, engine.table(VARIED), VARIED.schema))["row_digest"].to_pylist())


def test_every_declared_column_shapes_a_row_s_digest():
    assert len(set(digests(DuckEngine()))) == VARIED.num_rows


@pytest.mark.spark
@pytest.mark.oldest_spark
def test_the_digests_are_the_same_on_spark(spark, tmp_path):
    from mtls_spark.engine.spark import SparkEngine

    assert digests(SparkEngine(spark, str(tmp_path), 1)) == digests(DuckEngine())


def test_a_window_is_halved_until_it_fits_and_a_heavy_day_stands_alone():
    sizes = {0: 1, 1: 1, 2: 9, 3: 1, 5: 2, 7: 2, 8: 1, 15: 3}
    assert list(cut_into_spans(sizes, 8, 4).values()) == [[0, 1], [2], [3], [5, 7], [8, 15]]
