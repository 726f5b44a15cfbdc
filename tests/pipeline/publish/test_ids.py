from datetime import date

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from mtls_spark.pipeline.publish.changes import list_changes
from mtls_spark.pipeline.publish.ids import Succession, count_overlaps, hand_on, resolve_ids
from mtls_spark.store.schemas import ARTICLES, ENTRIES, TIMELINES
from tests.duck import DuckEngine


def follow(overlaps, published=None, old_topics=None, new_topics=None):
    old = {before: None for before, _, _ in overlaps if before} | (old_topics or {})
    new = {after: None for _, after, _ in overlaps if after} | (new_topics or {})
    return hand_on(overlaps, old, new, {name: name for name in old} | (published or {}))


def test_a_story_keeps_its_id_however_much_it_grows():
    assert follow([("A", "x", 3), (None, "x", 200)]) == Succession({"x": "A"}, {}, {}, fed={"A"})


def test_the_larger_of_two_merging_stories_gives_the_id():
    assert follow([("A", "x", 5), ("B", "x", 9)]) == Succession({"x": "B"}, {}, {"A": "B"})


def test_the_larger_part_of_a_split_keeps_the_id():
    assert follow([("A", "x", 4), ("A", "y", 9)]) == Succession({"y": "A", "x": "x"}, {"x": "A"}, {})


def test_a_stray_article_hands_on_no_id_though_the_old_one_leads_to_it():
    assert follow([("A", None, 9), ("A", "x", 1), (None, "x", 9)]) == Succession(
        {"x": "x"}, {"x": None}, {"A": "x"}, {"x"}
    )


def test_a_story_whose_articles_no_timeline_took_leads_to_its_topic_and_is_gone_without_one():
    overlaps = [("A", "", 3), ("B", "y", 30), ("T", "t", 9), ("C", "", 3)]
    found = follow(overlaps, None, dict.fromkeys("ABT", "T"), dict.fromkeys("yt", "t"))
    assert found.ended == {"A": "T", "C": None}


def test_a_story_keeps_its_id_when_a_topic_forms_around_it_and_the_topic_keeps_its_own():
    overlaps = [("A", "x", 30), (None, "y", 3)]
    assert follow(overlaps, new_topics=dict.fromkeys("xyt", "t")).ids == {"x": "A", "y": "y", "t": "t"}
    found = follow([("A", "x", 30), ("B", "y", 3)], None, dict.fromkeys("ABT", "T"), dict.fromkeys("xyt", "t"))
    assert found == Succession({"x": "A", "y": "B", "t": "T"}, {}, {})


def test_a_timeline_that_falls_into_many_stories_hands_its_id_to_their_topic():
    assert follow([("A", story, 10) for story in "uvwxyz"], new_topics=dict.fromkeys("uvwxyzt", "t")).ids["t"] == "A"


def test_a_story_that_ends_leads_to_the_topic_that_took_its_articles():
    found = follow([("A", "t", 3), ("T", "t", 40)], None, dict.fromkeys("AT", "T"), {"t": "t"})
    assert found == Succession({"t": "T"}, {}, {"A": "T"})


def test_an_id_follows_its_story_through_two_merges():
    ids = resolve_ids({"A": "B", "B": "B", "C": "C", "D": None}, Succession({"x": "C"}, {}, {"B": "C"}))
    assert ids.to_pydict() == {"timeline_id": ["A", "B", "C", "D"], "current_id": ["C", "C", "C", None]}


def test_a_story_that_returns_with_its_first_digest_has_its_id_again():
    assert follow([(None, "A", 4)], {"A": None}).ids == {"A": "A"}


def test_a_new_story_never_takes_an_id_that_is_in_use():
    succession = follow([("A", "x", 9), ("A", "A", 2), (None, "A", 8)])
    assert succession.ids["x"] == "A" and succession.ids["A"] != "A"


def test_a_corrected_article_counts_as_shared_but_a_front_page_does_not():
    def articles(story, suffix):
        urls = ["https://a.example/one", "https://a.example/", None]
        rows = [{"article_id": f"{n}{suffix}", "url": url} for n, url in enumerate(urls)]
        return pa.Table.from_pylist([row | {"status": "used", "timeline_id": story} for row in rows], ARTICLES)

    overlaps = count_overlaps(DuckEngine(), articles("A", "old"), articles("x", "new"))
    assert set(overlaps) == {("A", "x", 1), ("A", None, 2), (None, "x", 2)}


NAMES = st.sampled_from([None, *"ABCD"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(st.tuples(NAMES, NAMES), st.integers(1, 9)))
def test_ids_stay_distinct_and_all_resolve_whatever_the_order(counts):
    overlaps = [(*pair, shared) for pair, shared in counts.items()]
    succession = follow(overlaps)
    assert succession == follow(overlaps[::-1])
    live = set(succession.ids.values())
    old = {before for before, _ in counts if before}
    assert len(live) == len({after for _, after in counts if after})
    assert live == (old - succession.ended.keys()) | succession.born.keys()
    assert set(resolve_ids({name: name for name in old}, succession)["current_id"].drop_null().to_pylist()) <= live


SLOTS = st.dictionaries(
    st.tuples(st.sampled_from("AB"), st.sampled_from([date(2024, 3, 1), date(2024, 3, 2)]), st.integers(1, 2)),
    st.tuples(st.sampled_from("st"), st.sampled_from(["One.", "Two."])),
)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(SLOTS, SLOTS)
def test_last_nights_entries_and_the_changes_give_tonights(before, tonight):
    def run(slots):
        names = ("timeline_id", "date", "position", "sentence_id", "text")
        entries = [dict(zip(names, (*slot, *value), strict=True)) for slot, value in slots.items()]
        return {"timelines": TIMELINES.empty_table(), "entries": pa.Table.from_pylist(entries, ENTRIES)}

    applied = dict(before)
    for change in list_changes(Succession({}, {}, {}), run(before), run(tonight)).to_pylist():
        slot = (change["timeline_id"], change["date"], change["position"])
        assert before.get(slot) != tonight.get(slot)
        assert applied.pop(slot, (None, None))[1] == change["old_text"]
        assert (change["change"] == "added") == (slot not in before)
        if change["change"] != "removed":
            applied[slot] = (change["sentence_id"], change["new_text"])
    assert applied == tonight


def test_an_article_whose_address_is_read_at_last_is_known_by_its_title_and_date():
    def articles(*given):
        shared = {"status": "used", "published": date(2024, 3, 8)}
        rows = [dict(zip(("article_id", "url", "title", "timeline_id"), one, strict=True)) | shared for one in given]
        return pa.Table.from_pylist(rows, ARTICLES)

    before = articles(("1", None, "Dam breaks", "A"), ("2", None, "Letters", "A"), ("3", None, "Letters", "A"))
    tonight = articles(("4", "https://a.example/4", "Dam breaks", "x"), ("5", "https://a.example/5", "Letters", "x"))
    assert set(count_overlaps(DuckEngine(), before, tonight)) == {("A", "x", 1), ("A", None, 2), (None, "x", 1)}
