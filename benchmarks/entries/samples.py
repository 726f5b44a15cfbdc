"""Print random entries, timelines or developments of an output folder, with what a reader needs to judge them.

    python -m benchmarks.entries.samples OUTPUT {entries,chronology,timelines,first,developments}
        [--count N] [--since DATE]

They are drawn by a digest of their ids. `timelines` draws stories, and `first` takes them by rank. docs/figures.md has
 the questions.
"""

import argparse
import textwrap
from collections.abc import Iterator
from datetime import date
from typing import Any

import duckdb

from mtls_spark.store.reader import open_run

_TABLES = ("timelines", "entries", "chronology", "developments", "articles", "texts")
_OPENING_CHARS = 700
_TITLES = 10


class Sampler:
    """Draws from the newest run of a folder. Only what is dated `since` or later is drawn."""

    def __init__(self, output: str, count: int, since: date) -> None:
        self._db = duckdb.connect()
        folders = open_run(output).folders
        for table in _TABLES:
            self._db.read_parquet([f"{folder}/*.parquet" for folder in folders[table]]).create_view(table)
        self._count, self._since = count, since

    def chronology(self) -> Iterator[str]:
        return self.entries("chronology")

    def entries(self, table: str = "entries") -> Iterator[str]:
        for entry in self._draw(
            f"{table} JOIN timelines USING (timeline_id)", "date", "md5(sentence_id || timeline_id)"
        ):
            near = self._rows(
                f"""SELECT * FROM (SELECT * FROM {table} WHERE timeline_id = ? AND (date, position) < (?, ?)
                                  ORDER BY date DESC, position DESC LIMIT 5) ORDER BY date, position""",
                *(entry[name] for name in ("timeline_id", "date", "position")),
            )
            others = [f"  also {one['date']}: {textwrap.shorten(one['text'], 200)}" for one in near]
            yield "\n".join([*self._in_context(entry), *others])

    def developments(self) -> Iterator[str]:
        """These are not random: they are the first, newest first and then by the story's rank."""
        for row in self._draw("developments JOIN timelines USING (timeline_id)", "date", "date DESC, position, rank"):
            yield "\n".join(self._in_context(row))

    def first(self) -> Iterator[str]:
        return self.timelines("rank")

    def timelines(self, order: str = "md5(timeline_id)") -> Iterator[str]:
        for story in self._draw("(FROM timelines WHERE kind = 'story')", "last_published", order):
            titles = self._rows(
                f"""SELECT * FROM (
                        SELECT published, coalesce(title, text[:120]) AS title
                        FROM articles JOIN texts USING (article_id)
                        WHERE timeline_id = ? AND status = 'used' ORDER BY md5(article_id) LIMIT {_TITLES})
                    ORDER BY ALL""",
                story["timeline_id"],
            )
            lines = [f"{story['name']} ({story['n_articles']} articles)", f"  headline: {story['headline']}"]
            lines.append(f"  latest: {story['latest_headline']}")
            lines.append(f"  category: {story['category']}; countries: {' '.join(story['countries']) or 'none'}")
            yield "\n".join([*lines, *(f"  {row['published']} {row['title']}" for row in titles)])

    def _draw(self, tables: str, day: str, order: str) -> list[dict[str, Any]]:
        return self._rows(f"SELECT * FROM {tables} WHERE {day} >= ? ORDER BY {order} LIMIT ?", self._since, self._count)

    def _in_context(self, entry: dict[str, Any]) -> list[str]:
        query = "SELECT title, text FROM articles JOIN texts USING (article_id) WHERE article_id = ?"
        article = self._rows(query, entry["article_id"])[0]
        return [
            f"{entry['date']:%a %Y-%m-%d} #{entry['position']}: {entry['text']}",
            f"  story: {entry['name']} | {entry['headline']}",
            f"  article of {entry['published']:%a %Y-%m-%d}: {article['title'] or '(no title)'}",
            f"  opening: {textwrap.shorten(article['text'][: 2 * _OPENING_CHARS], _OPENING_CHARS)}",
        ]

    def _rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        return self._db.sql(query, params=list(values)).to_arrow_table().to_pylist()


def main() -> None:
    counts = {"entries": 100, "chronology": 100, "timelines": 40, "first": 40, "developments": 10}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output")
    parser.add_argument("what", choices=counts)
    parser.add_argument("--count", type=int)
    parser.add_argument("--since", type=date.fromisoformat, default=date.min, help="draw only from this day on")
    args = parser.parse_args()
    sampler = Sampler(args.output, args.count or counts[args.what], args.since)
    for number, item in enumerate(getattr(sampler, args.what)(), start=1):
        print(f"{number}. {item}\n")


if __name__ == "__main__":
    main()
