"""The daily crawl, cut into an archive and the nights that follow it."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from benchmarks.datasets import article_files, read_articles
from benchmarks.measure import write_by

_MONTH = timedelta(30)


@dataclass(frozen=True)
class Cut:
    """Input files: a night for each of the last days, all that came before them, and the last 30 days of that."""

    archive: list[Path]
    month: list[Path]
    nights: list[Path]


def cut_daily(data: Path, every: int, nights: int, folder: Path) -> Cut:
    """Write every so many articles of the crawl into `folder`, with its last days as so many nights."""
    articles = sorted(read_articles(article_files(data, "daily"))[::every], key=lambda article: article["published"])
    first_night = sorted({article["published"][:10] for article in articles})[-nights]
    first_of_month = (date.fromisoformat(first_night) - _MONTH).isoformat()
    earlier = [article for article in articles if article["published"] < first_night]
    recent = [article for article in earlier if article["published"] >= first_of_month]
    return Cut(
        write_by(earlier, "month", folder / "archive-input"),
        write_by(recent, "month", folder / "month-input"),
        write_by(articles[len(earlier) :], "day", folder / "nights-input"),
    )
