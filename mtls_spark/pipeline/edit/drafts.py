"""From the ids that an editor gives to an edit that does not depend on them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from mtls_spark.errors import UsageError
from mtls_spark.method.edits import HIDDEN, OF_SENTENCES, Anchor, Edit
from mtls_spark.method.stories.kinds import STORY
from mtls_spark.present.safe import plain
from mtls_spark.present.stories import Row, current_ids, pick, read_stories
from mtls_spark.store.corrections.edits import EditLog
from mtls_spark.store.reader import PublishedRun
from mtls_spark.store.schemas import schema
from mtls_spark.text.digest import digest

_SHORTEST_PREFIX = 4


def draft(run: PublishedRun, log: EditLog, asked: Edit) -> Edit:
    """Complete an edit that has only its kind, its arguments as they were typed, and who made it when."""
    if asked.kind in OF_SENTENCES:
        return _of_sentence(run, asked)
    given = {"merge": asked.arguments, "move": asked.arguments[-1:]}.get(asked.kind, asked.arguments[:1])
    _refuse_hidden(run, given)
    picked = pick(run, read_stories(run, rows=False), given)
    stories = [story.timeline_id for story in picked]
    if len(stories) < len(given):
        raise UsageError(f"Both ids lead to timeline {stories[0]}. Give two stories to merge.")
    groups = [_members(run, story, whole=asked.kind != "split") for story in stories]
    split_off = {edit.new_story for edit in log.edits.values() if edit.kind == "split"}
    anchors = [
        replace(_anchor(run, one.timeline_id, own), split_off=one.timeline_id in split_off, is_story=one.kind == STORY)
        for one, own in zip(picked, groups, strict=True)
    ]
    edit = replace(asked, arguments=stories, anchors=anchors)
    if asked.kind == "rename":
        text = _checked(asked.arguments[1])
        return replace(edit, text=text, text_from=_quoted(run, text, groups[0]))
    if asked.kind == "move":
        return _move(run, edit, asked.arguments[:-1])
    return _split(run, edit, groups[0], asked.arguments[1:]) if asked.kind == "split" else edit


def _refuse_hidden(run: PublishedRun, given: Sequence[str]) -> None:
    current = current_ids(run)
    for effect in run.commit.edits:
        for story in effect.stories if effect.kind == "hide" else ():
            if not current.get(story) and any(len(one) >= _SHORTEST_PREFIX and story.startswith(one) for one in given):
                raise UsageError(f"Timeline {story} is hidden by edit {effect.number}. Undo that first.")


def _members(run: PublishedRun, story: str, whole: bool) -> list[Row]:
    """Only the `whole` of a topic takes in its stories' articles."""
    parts = [row["timeline_id"] for row in run.read("timelines").to_pylist() if whole and row["parent_id"] == story]
    rows = run.rows_with("articles", "timeline_id", [story, *parts]).to_pylist()
    if used := [row for row in rows if row["status"] == "used"]:
        return used
    raise UsageError(f"Timeline {story} has no article of its own, which an edit needs to find it again.")


def _anchor(run: PublishedRun, story: str, members: Sequence[Row]) -> Anchor:
    identities = _identities(run, [row["article_id"] for row in members])
    return Anchor(story, identities, str(max(row["published"] for row in members)))


def _identities(run: PublishedRun, article_ids: Sequence[str]) -> list[str]:
    """They are read from `texts`, since `articles` may spell a source otherwise than its record does."""
    rows = run.rows_with("texts", "article_id", article_ids, schema("article_id _identity"))
    return sorted(set(rows["_identity"].to_pylist()))


def _checked(text: str) -> str:
    if not text.strip():
        raise UsageError("The new name is empty. Give one, or undo an earlier rename.")
    if any("\ud800" <= char <= "\udfff" for char in text):
        raise UsageError("The new name is not valid text in the terminal's encoding. Give it in UTF-8.")
    return text.strip()


def _quoted(run: PublishedRun, text: str, members: Sequence[Row]) -> list[str]:
    """List the articles of a story that hold these words, or whose title the words hold. If none does, list all."""

    def folded(words: str | None) -> str:
        return " ".join((words or "").casefold().split())

    titles, words = {row["article_id"]: folded(row["title"]) for row in members}, folded(text)
    bodies = run.rows_with("texts", "article_id", list(titles)).to_pylist()
    quoted = {name for name, title in titles.items() if title and (title in words or words in title)}
    return sorted(quoted | {row["article_id"] for row in bodies if words in folded(row["text"])} or titles)


def _split(run: PublishedRun, edit: Edit, members: Sequence[Row], given: Sequence[str]) -> Edit:
    story, root = edit.arguments[0], run.folder.root
    if run.commit.format_version == 1:
        raise UsageError(
            f"Run {run.run_id} is of format 1, which has no chapters. Let a night run first, or:"
            f" `mtls run {root} --output {root}`."
        )
    known = pa.array(sorted({row["chapter_id"] for row in members}))
    advice = f"""`mtls sql {root} "FROM chapters WHERE timeline_id = '{story}'"` lists them."""
    chapters = sorted({_full_id(one, known, f"Timeline {story} has no chapter", advice) for one in given})
    if len(chapters) == len(known):
        raise UsageError(f"That would leave timeline {story} without a chapter. Name only those that are to leave it.")
    sides = ([row for row in members if (row["chapter_id"] in chapters) == leaves] for leaves in (True, False))
    return replace(edit, arguments=[story, *chapters], anchors=[_anchor(run, story, side) for side in sides])


def _move(run: PublishedRun, edit: Edit, given: Sequence[str]) -> Edit:
    """An article is named by its id or its address. A copy or an earlier version stands for the one in use."""
    known = run.read("articles", ["article_id", "url", "status", "duplicate_of", "published"])
    advice = "Give its url, or look its article_id up in `articles`, with `mtls sql`."
    moving: dict[str, Row] = {}
    for one in given:
        rows = known.filter(pc.field("url") == plain(one)).to_pylist()
        if not rows:
            article_id = _full_id(one, known["article_id"], f"Run {run.run_id} has no article", advice)
            rows = known.filter(pc.field("article_id") == article_id).to_pylist()
        if not (used := [row for row in rows if row["status"] == "used" or row["duplicate_of"]]):
            raise UsageError(f"Article {plain(one)} is {rows[0]['status']}, so it can be in no story.")
        moving |= {row["duplicate_of"] or row["article_id"]: row for row in used}
    anchor = _anchor(run, "", [row | {"article_id": name} for name, row in moving.items()])
    return replace(edit, arguments=[*moving, *edit.arguments], anchors=[*edit.anchors, anchor])


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{plain(text)!r} is not a date. Write a day that exists, as YYYY-MM-DD.") from None


def _of_sentence(run: PublishedRun, asked: Edit) -> Edit:
    known = run.read("sentences", ["sentence_id"])["sentence_id"]
    advice = "Look its sentence_id up in `entries` or `sentences`, with `mtls sql`."
    sentence_id = _full_id(asked.arguments[0], known, f"Run {run.run_id} has no sentence", advice)
    sentence = run.rows_with("sentences", "sentence_id", [sentence_id]).to_pylist()[0]
    article = run.rows_with("articles", "article_id", [sentence["article_id"]]).to_pylist()[0]
    if asked.kind == "pin" and not article["timeline_id"]:
        why = HIDDEN if article["unplaced"] == HIDDEN else "in no story"
        raise UsageError(f"The article of sentence {sentence_id} is {why}, so there is no timeline to pin it to.")
    (identity,) = _identities(run, [sentence["article_id"]])
    arguments = [sentence_id, *(str(_day(one)) for one in asked.arguments[1:])]
    return replace(asked, arguments=arguments, article=identity, text_key=digest(sentence["text"]))


def _full_id(given: str, known: pa.Array | pa.ChunkedArray, lacking: str, advice: str) -> str:
    start = plain(given)
    found = known.filter(pc.starts_with(known, start)).to_pylist() if len(start) >= _SHORTEST_PREFIX else []
    if not found:
        raise UsageError(f"{lacking} {start!r}. {advice}")
    if len(found) > 1:
        raise UsageError(f"{len(found)} ids start with {start!r}. Give more of the id.")
    return found[0]
