"""What edits make of stories that the method has since cut otherwise."""

from datetime import date

from mtls_spark.method.edits import Anchor, Edit, EditedStories, Member, Sentence


def applied(stories, *edits, sentences=(), topics=None):
    """`stories` gives each story's chapters, as "ab cd". An article is a letter, and a capital one came later."""
    members = [
        Member(name, date(2024, 3, 1 + name.isupper()), story, story, chapter)
        for story, chapters in stories.items()
        for chapter in chapters.split()
        for name in chapter
    ]
    edited = EditedStories(
        members, sentences, {member.article_id: member.article_id for member in members}, topics or {}
    )
    numbered = [Edit(number=n, arguments=[], who="", when="", **fields) for n, fields in enumerate(edits, 1)]
    return edited, edited.apply(numbered)


def of(kind, *articles, **fields):
    return {"kind": kind, "anchors": [Anchor("", list(own), "2024-03-01") for own in articles], **fields}


def together(edited):
    stories = {member.story for member in edited.members.values()}
    return sorted("".join(name for name, one in edited.members.items() if one.story == story) for story in stories)


def test_a_story_that_has_grown_is_the_same_story():
    edited, _ = applied({"one": "ab CDEFGHIJKL"}, of("rename", "ab", text="Ours"))
    assert edited.names == {"one": "Ours"}


def test_a_story_that_swallows_an_edited_one_is_neither_hidden_nor_renamed():
    edited, effects = applied({"one": "ab cdefghij"}, of("hide", "ab"), of("rename", "ab", text="Ours"))
    assert not edited.hidden and not edited.names
    assert {effect.lapsed for effect in effects} == {"its story is now a small part of another"}


def test_all_parts_of_a_story_are_hidden_or_merged_and_the_largest_is_renamed():
    parts = {"one": "ab", "two": "cde", "other": "xy"}
    assert applied(parts, of("hide", "abcde"))[0].hidden == {"one", "two"}
    assert applied(parts, of("rename", "abcde", text="Ours"))[0].names == {"two": "Ours"}
    assert together(applied(parts, of("merge", "xy", "abcde"))[0]) == ["abcdexy"]


def test_a_merged_story_takes_the_name_that_either_part_was_given():
    edited, effects = applied({"one": "ab", "two": "cd"}, of("rename", "cd", text="Ours"), of("merge", "ab", "cd"))
    assert edited.names == {"one": "Ours"} and effects[0].stories[0] == "one"


def test_a_split_holds_where_the_chapters_are_cut_otherwise():
    edited, _ = applied({"one": "abcX deY Z"}, of("split", "cde", "ab"))
    assert together(edited) == ["abXZ", "cdeY"]
    assert edited.members["c"].chapter != edited.members["a"].chapter


def test_an_edit_of_a_story_that_was_split_off_lapses_with_the_split():
    orphan = {"kind": "hide", "anchors": [Anchor("made", list("cd"), "2024-03-01", split_off=True)]}
    edited, (effect,) = applied({"one": "ab cd"}, orphan)
    assert not edited.hidden and "split" in effect.lapsed


TWO_LEVELS = {"one": "abc", "two": "def", "war": "g", "three": "xyz", "club": "w", "alone": "mn"}
TOPICS = {"one": "war", "two": "war", "war": "war", "three": "club", "club": "club"}


def test_an_edit_goes_to_the_level_that_is_most_like_what_was_edited():
    edited, _ = applied(
        TWO_LEVELS, of("rename", "abc", text="Story"), of("rename", "abcdef", text="Topic"), topics=TOPICS
    )
    assert edited.names == {"one": "Story", "war": "Topic"}


def test_an_edit_of_a_story_stays_with_its_parts_though_their_topic_is_more_like_it():
    stories, topics = (
        {"one": "abc", "two": "de", "other": "g", "top": "f"},
        dict.fromkeys(("one", "two", "other", "top"), "top"),
    )
    anchors = [Anchor("", list("abcdef"), "2024-03-01", is_story=True)]
    edits = {"kind": "rename", "anchors": anchors, "text": "Ours"}, {"kind": "hide", "anchors": anchors}
    edited, _ = applied(stories, *edits, topics=topics)
    assert edited.names == {"one": "Ours"} and edited.hidden == {"one", "two"}


def test_a_name_of_format_2_stays_with_a_story_that_is_most_of_its_topic_and_a_hide_takes_all():
    anchors = [Anchor("", list("abcdefghi"), "2024-03-01", is_story=None)]
    edits = {"kind": "rename", "anchors": anchors, "text": "Ours"}, {"kind": "hide", "anchors": anchors}
    topics = {"one": "top", "top": "top"}
    edited, _ = applied({"one": "abcdefgh", "top": "i"}, *edits, topics=topics)
    assert edited.names == {"one": "Ours"} and edited.hidden == {"one", "top"}
    assert applied({"one": "ab", "top": "cdefghi"}, *edits, topics=topics)[0].names == {"top": "Ours"}


def test_a_hidden_topic_takes_its_stories_along_and_a_hidden_story_only_itself():
    assert applied(TWO_LEVELS, of("hide", "abcdefg"), topics=TOPICS)[0].hidden == {"war", "one", "two"}
    assert applied(TWO_LEVELS, of("hide", "abc"), topics=TOPICS)[0].hidden == {"one"}


def test_a_story_that_is_merged_with_a_topic_joins_it_and_two_topics_become_one():
    edited, _ = applied(TWO_LEVELS, of("merge", "mn", "abcdefg"), topics=TOPICS)
    assert edited.topics["alone"] == "war" and "mn" in together(edited)
    edited, _ = applied(TWO_LEVELS, of("merge", "abcdefg", "xyzw"), topics=TOPICS)
    assert edited.topics["three"] == edited.shown_as("club") == "war" and "gw" in together(edited)


def test_a_drop_covers_the_same_words_everywhere_and_a_later_pin_its_own_sentence():
    sentences = [Sentence("first", "words", "a", "one"), Sentence("second", "words", "b", "one")]
    drop, pin = of("drop", text_key="words"), of("pin", text_key="words", article="b")
    edited, _ = applied({"one": "ab"}, drop, pin, sentences=sentences)
    assert (edited.dropped, edited.pinned) == ({"first"}, {"second"})
    edited, _ = applied({"one": "ab"}, pin, drop, sentences=sentences)
    assert (edited.dropped, edited.pinned) == ({"first", "second"}, set())
