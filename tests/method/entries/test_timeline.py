import random
from datetime import date, timedelta
from itertools import product

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.timeline import write_timeline

BROKE = "The Norbury dam broke and flooded the Lode valley."
FLOODED = "Floods filled the Lode valley when the Norbury dam broke."
ARRESTED = "Detectives arrested two engineers of the Norbury dam on suspicion of forging safety records."


def day(number):
    return date(2024, 3, 1) + timedelta(number - 1)


def report(text, on, published=None, *, event=None, stated=True, score=0.9, source="Courier", language="en"):
    """One article of one sentence."""
    row = {"text": text, "date": day(on), "published": day(published or on), "date_stated": stated, "source": source}
    return row | {"title": "Norbury", "event_id": event or f"{on} {text}", "report_score": score, "language": language}


def written(reports, pinned=(), dropped=(), **settings):
    plain = {"place": 0, "story_similarity": 0.7, "news_score": 0.9, "weight": 1, "chapter_id": "first", "url": None}
    rows = [
        plain | row | {"sentence_id": f"s{n}", "article_id": f"a{n}", "event_score": None}
        for n, row in enumerate(reports)
    ]
    articles = [row | {"sentences": [row], "named_days": [row["date"]] * row["date_stated"]} for row in rows]
    return write_timeline(Material(articles, pinned, dropped), TimelinesConfig(**settings))


def timeline(*args, **options):
    return written(*args, **options).entries


def told(*args, **options):
    return [(entry["date"].day, entry["text"]) for entry in timeline(*args, **options)]


def many(text, on, count, **options):
    return [report(text, on, source=f"Paper {n}", **options) for n in range(count)]


def story(*counts):
    """A distinct event every third day, each with so many reports."""
    texts = (
        f"The Norbury dam valley had {word}v {word}w {word}x {word}y and {word}z."
        for word in map("".join, product("bcdfgh", repeat=3))
    )
    return [
        row for n, (text, count) in enumerate(zip(texts, counts, strict=False)) for row in many(text, 1 + 3 * n, count)
    ]


def test_a_second_sentence_is_for_a_different_fact_of_a_big_day():
    assert told([*many(BROKE, 1, 8), *many(FLOODED, 1, 4)]) == [(1, BROKE)]
    assert told([*many(BROKE, 1, 8), *many(ARRESTED, 1, 4)]) == [(1, BROKE), (1, ARRESTED)]
    small = written([*many(BROKE, 1, 2), *many(ARRESTED, 1, 2)])
    assert (len(small.entries), len(small.chronology)) == (1, 2)


def test_a_major_day_is_told_even_by_a_poor_sentence_and_a_minor_one_is_not():
    assert told([*many(BROKE, 1, 3), report(ARRESTED, 9, score=0.2)]) == [(1, BROKE)]
    assert told([*many(BROKE, 1, 3), *many(ARRESTED, 9, 9, score=0.2)]) == [(1, BROKE), (9, ARRESTED)]


def test_a_preview_is_no_entry():
    assert told([*many(BROKE, 1, 3), *many(ARRESTED, 9, 5, published=7)]) == [(1, BROKE)]


def test_the_chronology_has_every_event_and_the_entries_the_main_ones():
    found = written(story(*[2, 6] * 15), max_dates=15)
    assert len(found.chronology) == 30 and all(entry in found.chronology for entry in found.entries)
    assert sum(entry["n_reports"] == 6 for entry in found.entries) >= 14


def test_the_entries_and_the_summary_reach_the_end_of_a_story_that_began_with_a_burst():
    found = written(story(*[12] * 8, *[2] * 20), max_dates=5)
    first, *_, last = found.entries
    assert first["date"] == day(1) and last["date"] >= day(55)
    assert found.summary.startswith(first["text"]) and found.summary.endswith(last["text"])


def test_every_chapter_has_a_line_in_the_chronology():
    found = written([*many(BROKE, 1, 3), report(ARRESTED, 50, score=0.05) | {"chapter_id": "second"}])
    assert [line["chapter_id"] for line in found.chronology] == ["first", "second"] and len(found.entries) == 1


def test_the_next_days_retelling_is_not_an_event_of_that_day():
    assert told([report(BROKE, 1), *many(FLOODED, 2, 5, stated=False)]) == [(1, BROKE)]


def test_a_sentence_without_the_storys_key_terms_stays_off():
    assert told([*many(BROKE, 1, 3), report("A circus opened its tent beside the harbour.", 9)]) == [(1, BROKE)]


def test_a_follow_up_in_new_words_is_an_event_of_its_own_day():
    rows = [report(BROKE, 1), report(ARRESTED, 2, stated=False)]
    assert told(rows) == [(1, BROKE), (2, ARRESTED)]


def test_with_nothing_fit_to_print_a_timeline_has_its_best_sentence():
    assert told([report(BROKE, 1, score=0.05), report(ARRESTED, 9, score=0.02)]) == [(1, BROKE)]


def test_only_reports_of_the_event_itself_are_counted_and_outlets_apart():
    rows = [
        report(BROKE, 5, event="e"),
        report(BROKE, 5, event="e"),  # the same words again
        report(FLOODED, 5, event="e", score=0.3),
        report(FLOODED, 6, event="e", score=0.3, stated=False, source="Herald"),
        report("The Norbury dam may break and flood the Lode valley.", 5, 3, event="e", score=0.1, source="Post"),
        report("Insurers in Norbury expect a costly year of claims.", 5, event="e", score=0.1, source="Post"),
        report(FLOODED, 1, 5, event="e", score=0.1, source="Post"),
    ]
    (entry,) = timeline(rows)
    assert (entry["text"], entry["n_reports"], entry["n_sources"]) == (BROKE, 3, 2)


def test_what_comes_long_after_a_day_leaves_its_entry_alone():
    early = [*many(BROKE, 1, 2, score=0.8), report(ARRESTED, 9)]
    assert told([*early, *many(FLOODED, 1, 9, published=60)]) == told(early)


def test_a_more_important_new_date_displaces_only_the_least():
    subjects = ["inquiry opened hearings", "repairs began upstream", "owner declared bankruptcy", "victims won damages"]
    days = [
        many(f"The Norbury dam {what}.", 1 + 7 * n, count)
        for n, (what, count) in enumerate(zip(subjects, (3, 1, 2, 4), strict=True))
    ]
    before, after = (told([row for rows in days[:end] for row in rows], max_dates=3) for end in (3, 4))
    assert [entry for entry in before if entry not in after] == [(8, "The Norbury dam repairs began upstream.")]


def test_pinned_sentences_are_printed_and_dropped_ones_are_not():
    rows = [report(BROKE, 1), report(FLOODED, 1, score=0.8), report("Nobody in town was surprised.", 20, score=0.01)]
    assert told(rows, dropped={"s0"}) == [(1, FLOODED)]
    assert told(rows, pinned={"s2"}) == [(1, BROKE), (20, "Nobody in town was surprised.")]
    assert told(rows, pinned={"s1"}) == [(1, FLOODED)]
    assert told(rows, dropped={"s0", "s1", "s2"}) == told([]) == []


def test_the_preferred_language_is_printed_where_there_is_a_choice():
    spanish = "La presa de Norbury se rompió e inundó el valle del Lode."
    rows = [report(BROKE, 1), report(spanish, 1, language="es"), report(ARRESTED, 9)]
    assert told(rows, language="es") == [(1, spanish), (9, ARRESTED)]
    assert told(rows, language="en") == [(1, BROKE), (9, ARRESTED)]


def test_the_order_of_the_rows_changes_nothing():
    rows = [*many(BROKE, 1, 4), *many(FLOODED, 1, 4), *many(ARRESTED, 1, 4), *many(ARRESTED, 9, 2)]
    assert told(rows) == told(random.Random(0).sample(rows, len(rows)))
