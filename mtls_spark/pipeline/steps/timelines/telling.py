"""One task's work: from a timeline's articles to its lines, its chapters and its names."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import pyarrow as pa

from mtls_spark.config.entries import TimelinesConfig
from mtls_spark.method.entries.headlines import fit_to_name, headline, latest_headline
from mtls_spark.method.entries.material import Material
from mtls_spark.method.entries.names import articles_to_name, name_timeline
from mtls_spark.method.entries.rows import Row
from mtls_spark.method.entries.sorting import find_category, find_countries
from mtls_spark.method.entries.stretches import WHOLE, Stretch
from mtls_spark.method.entries.timeline import Timeline
from mtls_spark.store.schemas import CHRONOLOGY, schema

NAMED = schema(
    "names:text[] label headline latest_headline summary category countries:text[] first_date:date last_date:date"
    " n_dates:int"
)
# Three kinds of row. A `line` of the chronology may be `in_entries`, and a `chapter` has its `headline`, its dates and
# its `n_articles`. The `timeline` has all the other columns.
TOLD = pa.schema(
    [*schema("key kind in_entries:bool may_be_entry:bool is_own:bool"), *CHRONOLOGY, *NAMED, *schema("n_articles:int")]
)


@dataclass(frozen=True)
class Teller:
    """`stretches` has, by their keys, those that are not a whole timeline."""

    write_timeline: Callable[[Material, TimelinesConfig], Timeline]
    config: TimelinesConfig
    pinned: Collection[str]
    dropped: Collection[str]
    stretches: Mapping[str, Stretch]

    def tell(self, given: pa.Table) -> pa.Table:
        """The first article of a long timeline's last stretch brings, as `settled`, the rows of the others."""
        rows = given.to_pylist()
        first, earlier = rows[0], defaultdict(list)
        for row in sorted(first.pop("settled", None) or (), key=lambda row: (row["key"], row["position"] or 0)):
            earlier[row["kind"]].append(row)
        settled = [list(own) for _, own in groupby(earlier["line"], lambda row: row["key"])]
        stretch = self.stretches.get(first["key"], WHOLE)
        material = Material(weighed(rows), self.pinned, self.dropped, stretch, settled)
        timeline = self.write_timeline(material, self.config)
        if not timeline.entries:
            return TOLD.empty_table()
        own = [article for article in material.articles if stretch.holds(article["published"])]
        entries = {entry["sentence_id"] for entry in timeline.entries}
        told = [
            self._whole(timeline, own or material.articles, earlier["timeline"]),
            *(line | {"kind": "line", "in_entries": line["sentence_id"] in entries} for line in timeline.chronology),
            *self._chapters(own, earlier["chapter"]),
        ]
        return pa.Table.from_pylist(
            [row | {name: first[name] for name in ("key", "timeline_id")} for row in told], TOLD
        )

    def _whole(self, timeline: Timeline, own: Sequence[Row], earlier: Sequence[Row]) -> Row:
        """A long timeline is named by its largest stretch."""
        articles = fit_to_name(own, self.config.language)
        names, label = name_timeline(articles, own[0]["is_topic"])
        sample, days = articles_to_name(articles), sorted({entry["date"] for entry in timeline.entries})
        named = {
            "names": names,
            "label": label,
            "headline": headline(sample),
            "category": find_category(sample),
            "countries": find_countries(sample),
            "n_articles": _count(own),
        }
        return max([*earlier, named], key=lambda row: row["n_articles"]) | {
            "kind": "timeline",
            "latest_headline": latest_headline(articles),
            "summary": timeline.summary,
            "first_date": days[0],
            "last_date": days[-1],
            "n_dates": len(days),
        }

    def _chapters(self, articles: Sequence[Row], earlier: Sequence[Row]) -> Iterator[Row]:
        """Those of a topic's stories are theirs. One with an article that came late lies in several stretches."""
        members, pieces = defaultdict(list), defaultdict(list)
        for article in articles:
            if article["is_own"]:
                members[article["chapter_id"]].append(article)
        for row in earlier:
            pieces[row["chapter_id"]].append(row)
        for chapter, own in members.items():
            dates = {"first_date": own[0]["published"], "last_date": own[-1]["published"]}
            title = headline(fit_to_name(own, self.config.language))
            pieces[chapter].append(dates | {"headline": title, "n_articles": _count(own)})
        for chapter, own in pieces.items():
            yield max(own, key=lambda row: row["n_articles"]) | {
                "kind": "chapter",
                "chapter_id": chapter,
                "first_date": own[0]["first_date"],
                "last_date": own[-1]["last_date"],
                "n_articles": sum(row["n_articles"] for row in own),
            }


def weighed(articles: list[Row]) -> list[Row]:
    """Let the articles that were kept of a chapter's day stand for all of them."""
    kept = Counter((one["chapter_id"], one["published"]) for one in articles)
    return [one | {"weight": one["n_alike"] / kept[one["chapter_id"], one["published"]]} for one in articles]


def _count(articles: Sequence[Row]) -> int:
    return round(sum(article["weight"] for article in articles))
