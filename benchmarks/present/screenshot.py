"""Make the README's picture of the page from DIR, a run on the sample.

python -m benchmarks.present.screenshot DIR
"""

import argparse
import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mtls_spark.present.page import render_page
from mtls_spark.present.stories import read_stories
from mtls_spark.store.reader import open_run

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def find_chromium() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def headless_chromium() -> Iterator[Any]:
    """Start the system's Chromium, cut off from the network."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE)


def main() -> None:
    from PIL import Image

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[2] / "docs" / "report.png")
    args = parser.parse_args()
    if find_chromium() is None:
        parser.error("chromium is not on the PATH")
    run = open_run(args.folder)
    with tempfile.TemporaryDirectory() as scratch, headless_chromium() as browser:
        file = Path(scratch, "page.html")
        file.write_text(render_page(run, read_stories(run)), encoding="utf-8")
        page = browser.new_page(viewport={"width": 1200, "height": 900}, device_scale_factor=1.5)
        page.goto(file.as_uri())
        page.wait_for_selector(".lane")
        foot = page.locator("footer").bounding_box()["y"]
        picture = page.screenshot(clip={"x": 0, "y": 0, "width": 1200, "height": min(900, foot - 16)})
    # A page of few colours loses nothing to a palette, and two thirds of its bytes.
    palette = Image.open(io.BytesIO(picture)).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    palette.save(args.output, optimize=True)
    print(f"Wrote {args.output}: {args.output.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main()
