import numpy as np

from mtls_spark.config import load_config
from mtls_spark.method.stories.parameters import PARAMETERS as P
from mtls_spark.method.stories.verdicts import BEAT, MINOR, ROUTINE, Coverage, importance, judge, shown_chapters


def day(number, articles, chapter=0, named=0.7, own=None, echoed=1.0, news=1.0, focus=0.0, share=0.01, **counts):
    """One day of a chapter, with the means of its articles. `own` is the chapter's particularity."""
    means = {"echoed": echoed, "news": news, "prominence": share, "story_particularity": named}
    means["chapter_particularity"] = named if own is None else own
    fixed = {"chapter": chapter, "day": number, "articles": articles, "sources": 1, "recalls": 0, "focus": focus}
    return fixed | {name: mean * articles for name, mean in means.items()} | counts


def coverage(*days):
    return Coverage(*(np.array([one[name] for one in days]) for name in Coverage._fields))


def reasons(*days, settings=(), greatest=100):
    return [one.unplaced for one in judge(coverage(*days), greatest, load_config(None, settings).stories, P)]


def test_an_incident_with_its_own_names_is_a_story():
    assert reasons(day(0, 2), day(1, 1)) == [None]


def test_notices_without_a_common_name_are_routine_however_many():
    assert reasons(day(0, 900, named=0.05)) == [ROUTINE]


def test_reviews_of_one_film_are_routine():
    assert reasons(day(0, 4, news=0.02)) == [ROUTINE]


def test_a_beat_has_few_names_of_its_own_or_few_shared_events():
    assert reasons(day(0, 5, named=0.2)) == reasons(day(0, 5, named=0.4, echoed=0)) == [BEAT]
    assert reasons(day(0, 5, named=0.4)) == reasons(day(0, 60, named=0.2)) == [None]
    assert reasons(day(0, 5, named=0.2), settings=["stories.beat_bar=0"]) == [None]


def test_an_incident_within_a_beat_gets_its_own_timeline():
    days = day(0, 4, named=0.17), day(20, 4, chapter=1, named=0.17, own=0.8)
    beat, incident = judge(coverage(*days), 100, load_config().stories, P)
    assert (beat.unplaced, incident.unplaced, incident.apart, incident.shown_as) == (BEAT, None, True, 1)


def test_a_dull_aftermath_takes_no_story_away():
    assert reasons(day(0, 4), day(30, 40, chapter=1, named=0.05, echoed=0)) == [None, None]


def test_a_focused_crawl_has_minor_clusters_and_no_beats():
    assert reasons(day(0, 5, focus=1, share=0.1)) == [MINOR]
    assert reasons(day(0, 5, focus=1, share=0.1), greatest=2) == [None]
    assert reasons(day(0, 5, focus=1, share=0.1), settings=["stories.stray_bar=0"]) == [None]
    assert reasons(day(0, 20, focus=1, share=0.2)) == [MINOR] and reasons(day(0, 4, focus=1, share=0.5)) == [None]
    assert reasons(day(0, 30, focus=1, share=0.5, named=0)) == [None]


def test_stray_articles_are_shown_in_the_chapter_of_their_time():
    days = day(0, 9), day(2, 1, chapter=1), day(50, 5, chapter=2), day(52, 1, chapter=3)
    late = day(200, 1, chapter=4), day(210, 1, chapter=5)
    assert shown_chapters(coverage(*days, *late), P).tolist() == [0, 0, 2, 2, 4, 4]


def test_bursts_outlets_recalls_and_own_names_outrank_volume():
    steady = importance(coverage(*(day(number, 2) for number in range(90))), P)
    burst = importance(coverage(day(0, 20), day(1, 10)), P)
    assert steady < burst < importance(coverage(day(0, 20, sources=9), day(1, 10)), P)
    assert importance(coverage(day(0, 20, named=0.3), day(1, 10, named=0.3)), P) < burst
    assert burst < importance(coverage(day(0, 20), day(1, 10, recalls=5)), P)
