import pyarrow as pa
import pytest

from benchmarks.caches import MemoryCache
from mtls_spark.pipeline.reuse.dated import Axis, cut_into_spans
from mtls_spark.pipeline.reuse.shelf import Shelf, day_of, unit_key
from mtls_spark.store.schemas import schema
from tests.duck import DuckEngine

COLUMNS = schema("key day:int word")
MONDAY, TUESDAY, EMPTY = unit_key(1, "a b"), unit_key(2, "c"), unit_key(3, "")
CORRECTED, REORDERED = unit_key(1, "a z"), unit_key(1, "b a")
WORDS = {MONDAY: "ab", TUESDAY: "c", EMPTY: "", CORRECTED: "az", REORDERED: "ba"}


def filled(cache, *keys):
    """Return the units that were computed, and the shelf's rows by day."""

    def compute(missing):
        rows = [{"key": key, "day": day_of(key), "word": word} for key in missing for word in WORDS[key]]
        return pa.Table.from_pylist(rows, COLUMNS)

    shelf = Shelf(DuckEngine(), cache, "words", "1", COLUMNS, {"days": Axis("day", "word")})
    return shelf.fill(keys, compute), shelf.along("days")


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


def test_a_window_is_halved_until_it_fits_and_a_heavy_day_stands_alone():
    sizes = {0: 1, 1: 1, 2: 9, 3: 1, 5: 2, 7: 2, 8: 1, 15: 3}
    assert list(cut_into_spans(sizes, 8, 4).values()) == [[0, 1], [2], [3], [5, 7], [8, 15]]
