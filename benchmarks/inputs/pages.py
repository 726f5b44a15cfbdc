"""What the product's rules for pages add to trafilatura and its htmldate: python -m benchmarks.inputs.pages

The pages are the tests' invented ones. Each shows one trap, so the counts are no rates on real sites.
"""

from typing import Any

import trafilatura

from benchmarks.measure import report
from mtls_spark.config.input import InputConfig
from mtls_spark.formats.pages import page_row
from tests.formats.test_pages import DATED, DAY, HEADLINE, TEXTS, UNDATED, WITH_LOGOS, html

# By what is read: each page, and the right answer.
_PAGES = {
    "published": [*((html(**parts), str(DAY)) for parts, _ in DATED), *((html(**parts), "None") for parts in UNDATED)],
    "title": [(html(**parts), HEADLINE) for parts in WITH_LOGOS],
    "text": [(markup, "\n".join(paragraphs) or "None") for markup, paragraphs in TEXTS],
}


def _by_library(markup: str, **dating: bool) -> dict[str, Any]:
    found: Any = trafilatura.bare_extraction(
        markup, with_metadata=True, date_extraction_params={"original_date": True, **dating}
    )
    text = found and found.text.removeprefix(f"{found.title}\n")
    return {"published": found.date, "title": found.title, "text": text} if found else {}


def main() -> None:
    readers = {
        "library": lambda markup: _by_library(markup, extensive_search=False),
        "library, searching all text": lambda markup: _by_library(markup, extensive_search=True),
        "product": lambda markup: page_row(markup, {"published": None}, "file", InputConfig()).fields,
    }
    rows = [
        {"right": part, "of": len(pages)}
        | {name: sum(str(read(page).get(part)) == right for page, right in pages) for name, read in readers.items()}
        for part, pages in _PAGES.items()
    ]
    report("Pages", rows)


if __name__ == "__main__":
    main()
