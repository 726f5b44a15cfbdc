"""Settings for reading files."""

import codecs
from dataclasses import dataclass

from mtls_spark.config.declare import setting
from mtls_spark.errors import UsageError


@dataclass(frozen=True)
class InputConfig:
    """How files become records."""

    text_field: str = setting(
        "",
        "The field with the article's text, where it has an unusual name: `story`, `doc.body` (nested), `title`"
        " (headlines only), `story,body` (the first that has a value) or `lead+body` (both, joined). A record without"
        " it gets the usual names.",
    )
    date_field: str = setting("", "The field with the publication date, written as text_field is.")
    title_field: str = setting("", "The field with the headline, written as text_field is.")
    url_field: str = setting("", "The field with the page's address, written as text_field is.")
    source_field: str = setting("", "The field with the publisher, written as text_field is.")
    id_field: str = setting("", "The field with your own id, written as text_field is.")
    fetched_field: str = setting("", "The field with the time of the crawl, written as text_field is.")
    date_order: str = setting(
        "auto",
        "Whether 03/04/2024 is in April (dmy) or March (mdy). With auto, the file's other dates must settle it.",
        choices=("auto", "dmy", "mdy"),
    )
    date_from_crawl: bool = setting(
        True,
        "Date a record that has no publication date by its fetch time, where the pages with dates show that the crawl"
        " then fetched fresh news.",
    )
    fresh_crawl: bool = setting(
        False, "Take it on trust that pages are fetched as they appear. For a crawl in which no page has a date."
    )
    encoding: str = setting(
        "", "The encoding of files that are not Unicode, such as cp1250 or shift_jis. Without it, it is guessed."
    )
    max_record_mb: int = setting(
        32, "A larger record is rejected. A long live blog with its HTML is under 10 MB.", low=1, high=1000
    )
    max_depth: int = setting(50, "JSON that is nested deeper is rejected. Real exports stay under 15.", low=2, high=200)
    max_decompressed_gb: float = setting(
        100.0, "Reading a compressed file stops here. One task reads all of it, so split larger ones.", low=0.001
    )
    max_expansion: int = setting(
        200, "Reading stops where a file has grown past 64 MB and this many times its size. News grows 3 to 20.", low=1
    )
    max_malformed_share: float = setting(
        0.2, "A run fails, and publishes nothing, past both this share and max_malformed.", low=0, high=1
    )
    max_malformed: int = setting(100, "This many malformed records never fail a run, whatever their share.", low=0)

    def __post_init__(self) -> None:
        if isinstance(self.date_order, str):  # for a section that is made without `load_config`
            object.__setattr__(self, "date_order", self.date_order.strip().lower())
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, TypeError, ValueError):
            raise UsageError(
                f"The setting input.encoding must name an encoding such as cp1251, not {self.encoding!r}."
            ) from None
