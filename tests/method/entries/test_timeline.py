import random
from datetime import date, timedelta

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.dates import activity, rank_dates
from mtls_spark.method.entries.timeline import choose_entries, choose_sentences

BROKE = "The Norbury dam broke and flooded the Lode valley."
FLOODED = "Floods filled the Lode valley when the Norbury dam broke."
ARRESTED = "Detectives arrested two engineers of the Norbury dam on suspicion of forging safety records."


def day(number):
    return date(2024, 3, 1) + timedelta(number - 1)


def report(text, on, published=None, *, event=None, stated=True, score=0.9, source="Courier", language="en"):
    """One article of one sentence."""
    row = {"text": text, "date": day(on), "published": day(published or on), "date_stated": stated, "source": source}
    return row | {"title": "Norbury", "event_id": event or f"{on} {text}", "report_score": score, "language": language}


def timeline(reports, pinned=(), dropped=(), **settings):
    rows = [row | {"sentence_id": f"s{n}", "article_id": f"a{n}"} for n, row in enumerate(reports)]
    mentions = [row | {"value": row["date"], "precision": "day"} for row in rows if row["date_stated"]]
    return choose_entries(rows, rows, mentions, TimelinesConfig(**settings), pinned=pinned, dropped=dropped)


def told(*args, **options):
    return [(entry["date"].day, entry["text"]) for entry in timeline(*args, **options)]


def many(text, on, count, **options):
    return [report(text, on, source=f"Paper {n}", **options) for n in range(count)]


def test_a_second_sentence_is_for_a_different_fact_of_a_major_day():
    assert told([*many(BROKE, 1, 4), *many(FLOODED, 1, 2)]) == [(1, BROKE)]
    assert told([*many(BROKE, 1, 4), *many(ARRESTED, 1, 2)]) == [(1, BROKE), (1, ARRESTED)]
    assert len(told([report(BROKE, 1), report(ARRESTED, 1)])) == 1


def test_a_major_day_is_told_even_by_a_middling_sentence_and_a_minor_one_is_not():
    assert told([report(BROKE, 1), report(ARRESTED, 9, score=0.5)]) == [(1, BROKE)]
    assert told([report(BROKE, 1), *many(ARRESTED, 9, 6, score=0.5)]) == [(1, BROKE), (9, ARRESTED)]


def test_the_next_days_retelling_is_not_an_event_of_that_day():
    assert told([report(BROKE, 1), *many(FLOODED, 2, 5, stated=False)]) == [(1, BROKE)]


def test_a_sentence_without_the_storys_key_terms_stays_off():
    assert told([*many(BROKE, 1, 3), report("A circus opened its tent beside the harbour.", 9)]) == [(1, BROKE)]


def test_a_follow_up_in_new_words_is_an_event_of_its_own_day():
    rows = [report(BROKE, 1), report(ARRESTED, 2, stated=False)]
    assert told(rows) == [(1, BROKE), (2, ARRESTED)]


def test_a_sentence_from_deep_in_an_article_needs_another_report():
    deep = [row | {"place": 12} for row in many(ARRESTED, 9, 2, score=0.72, stated=False)]
    assert told([*many(BROKE, 1, 3), deep[0]]) == [(1, BROKE)]
    assert told([*many(BROKE, 1, 3), *deep]) == [(1, BROKE), (9, ARRESTED)]


def test_the_lead_of_an_article_at_the_heart_of_a_story_may_use_new_words():
    verdict = report("A jury found both men guilty of manslaughter.", 40)
    assert told([*many(BROKE, 1, 3), verdict | {"story_similarity": 0.85}])[-1] == (9, verdict["text"])
    assert told([*many(BROKE, 1, 3), verdict | {"story_similarity": 0.5}]) == [(1, BROKE)]


def test_a_stray_article_stays_off_even_with_the_storys_words():
    assert told([*many(BROKE, 1, 3), report(ARRESTED, 9) | {"story_similarity": 0.15}]) == [(1, BROKE)]


def test_a_long_timeline_passes_over_the_trickle_after_a_major_day():
    def story(n_days):
        texts = [f"Norbury dam valley {letter * 4}x {letter * 5}y {letter * 6}z." for letter in "bcdfghjklmn"]
        rows = [row for n in range(n_days) for row in many(texts[n], 1 + n, 8)]
        return told([*rows, report(texts[-1], 12)])

    assert (story(9)[-1][0], story(10)[-1][0]) == (12, 10)


def test_with_nothing_fit_to_print_news_gives_its_best_and_comment_gives_nothing():
    poor = report(BROKE, 1, score=0.3) | {"sentence_id": "s", "article_id": "a", "titled": True, "votes": 3}
    poor["place"] = 0
    poor |= dict.fromkeys(("terms", "story_similarity")) | {"key_terms": b""}
    assert [len(choose_sentences([poor | {"news_score": news}], TimelinesConfig())) for news in (0.9, 0.1)] == [1, 0]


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
    early = [report(BROKE, 1, score=0.8), report(ARRESTED, 9)]
    assert timeline([*early, *many(FLOODED, 1, 9, published=60)]) == timeline(early)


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


def counted(number, articles, chapter="first"):
    counts = dict.fromkeys(("n_announcing", "n_naming", "n_recalling", "n_reporting", "n_agreeing"), 0)
    row = {"date": day(number), "n_published": articles, "chapter_id": chapter, "report_score": 0.9}
    return counts | row | {"background": False, "openings": None}


def test_a_later_chapter_gets_a_date_before_a_busy_one_has_all_of_its_own():
    days = [*(counted(number, 10) for number in range(1, 25)), counted(25, 8, "second")]
    assert day(25) in [row["date"] for row in rank_dates(days, TimelinesConfig())[:15]]
    days[-1]["chapter_id"] = "first"
    assert rank_dates(days, TimelinesConfig())[-1]["date"] == day(25)


def test_the_peak_of_a_quiet_month_comes_before_most_days_of_a_busy_one():
    days = [*(counted(number, 40) for number in range(1, 25)), counted(90, 18, "second"), counted(91, 17, "second")]
    best = [row["date"] for row in rank_dates(days, TimelinesConfig())[:20]]
    assert day(90) in best and day(91) not in best


def test_of_two_equally_busy_days_the_one_with_a_larger_event_is_first():
    days = [counted(1, 200), counted(30, 5) | {"n_agreeing": 1}, counted(60, 5) | {"n_agreeing": 5}]
    assert [row["date"] for row in rank_dates(days, TimelinesConfig())] == [day(1), day(60), day(30)]


def test_one_article_after_a_silence_does_not_wake_a_story():
    def active(*days):
        return activity([counted(*one) for one in days], TimelinesConfig(), day(60))

    assert (active((1, 9), (60, 1)), active((1, 9), (59, 1), (60, 1)), active((55, 1), (60, 1))) == (0, 2, 1)
