"""A client's briefing: the night's items that name it, and every other new article that does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mtls_spark.method.edits import HIDDEN, dropped_and_pinned
from mtls_spark.present.brief.items import Brief, Item, lasting_id
from mtls_spark.present.brief.news import Telling
from mtls_spark.present.brief.watchlist import Client
from mtls_spark.present.evidence import count_reports
from mtls_spark.present.sql import connect, select
from mtls_spark.present.stories import Row
from mtls_spark.present.subjects import entities_of, spellings_of
from mtls_spark.store.reader import PublishedRun
from mtls_spark.text.sentences import split_sentences

_LONGEST = 400  # characters of a quoted sentence
_ARTICLES = f"""
    SELECT article_id, timeline_id, source, url, coalesce(title, '') AS title, published, language, text
    FROM articles JOIN texts USING (article_id)
    WHERE article_id IN (SELECT unnest($ids)::TEXT) AND status = 'used' AND unplaced IS DISTINCT FROM '{HIDDEN}'
    QUALIFY row_number() OVER (PARTITION BY article_id) = 1 ORDER BY published DESC, article_id"""
_COPIES = """
    SELECT article_id, duplicate_of, source, url, title, published FROM articles
    WHERE status = 'duplicate' AND duplicate_of IN (SELECT unnest($ids)::TEXT) ORDER BY published, article_id"""
_DROPPED = "SELECT DISTINCT text FROM sentences WHERE sentence_id IN (SELECT unnest($ids)::TEXT)"


def briefs_for(run: PublishedRun, brief: Brief, clients: Sequence[Client]) -> list[Brief]:
    ids = list(brief.new_articles)
    with connect(run, ["articles", "texts", "entities", "sentences"]) as database:
        clients = [replace(one, other_forms=sorted(spellings_of(database, one.names))) for one in clients]
        articles, entities, copies = select(database, _ARTICLES, ids=ids), entities_of(database, ids), defaultdict(list)
        for row in select(database, _COPIES, ids=ids):
            copies[row["duplicate_of"]].append(row)
        dropped = {row["text"] for row in select(database, _DROPPED, ids=[*dropped_and_pinned(run.commit.edits)[0]])}
    for article in articles:
        article |= {"whole": f"{article['title']}\n{article['text']}", "entities": entities[article["article_id"]]}
        article |= {"copies": copies[article["article_id"]]}
    return [
        replace(brief, client=client.title, items=list(_items(brief, client, articles, dropped))) for client in clients
    ]


def _items(brief: Brief, client: Client, articles: Sequence[Row], dropped: set[str]) -> Iterator[Item]:
    """An item keeps only its own story's reports that name the client. Mentions outside any story come first."""
    naming = {
        row["article_id"]: row
        for row in articles
        if client.is_named(row["whole"], row["entities"]) and not client.is_excluded(row["whole"])
    }
    told: set[str] = set()
    for item in brief.items:
        entry, own = item.telling.entry, naming.get(item.telling.entry["article_id"])
        if own and client.is_named(f"{own['title']}\n{entry['text']}", own["entities"]):
            reports = [row for row in item.telling.reports if _is_with(own, naming.get(row["article_id"]))]
            yield replace(item, telling=replace(item.telling, entry=entry | count_reports(reports), reports=reports))
            told.update(row["article_id"] for row in reports)
    mentions = [_mention(brief, client, row, dropped) for name, row in naming.items() if name not in told]
    yield from sorted(mentions, key=lambda item: (item.kind != "mention", item.story is not None, -item.weight))


def _is_with(article: Row, other: Row | None) -> bool:
    return other is article or bool(other and article["timeline_id"] and other["timeline_id"] == article["timeline_id"])


def _mention(brief: Brief, client: Client, article: Row, dropped: set[str]) -> Item:
    """Quote the first sentence with the name. It is in `passing` unless the title or the opening has it."""
    text, entities = article["text"], article["entities"]
    lines = [text[start:end] for start, end in split_sentences(text, article["language"] or "en")]
    named = [line for line in (*lines, article["title"]) if line not in dropped and client.is_named(line, entities)]
    quoted = named[0] if named else ""
    is_main = client.is_named("\n".join([article["title"], *lines[:2]]), entities) or len(named) > 2
    reports = [article, *article["copies"]]
    entry = article | count_reports(reports) | {"date": article["published"], "date_stated": False, "scheduled": False}
    entry |= {"text": quoted if len(quoted) <= _LONGEST else f"{quoted[:_LONGEST]}…", "sentence_id": None}
    run_id, found = brief.new_articles[article["article_id"]]
    story, key = brief.stories.get(article["timeline_id"]), f"mention {article['article_id']}"
    telling = Telling(entry, reports, frozenset(), True, 1)
    return Item("mention" if is_main else "passing", lasting_id(key), run_id, found, story, telling, len(reports))
