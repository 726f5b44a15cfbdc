"""The page is driven in one headless Chromium. Every test also fails on a console error or a network request."""

import pytest

from benchmarks.present.screenshot import find_chromium, headless_chromium


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        pytest.skip("needs chromium on the PATH")
    with headless_chromium() as running:
        yield running


@pytest.fixture
def visit(browser, mtls, tmp_path):
    problems, contexts = [], []

    def open_page(folder, fragment="", args=(), **options):
        mtls("report", folder, "--output", file := tmp_path / "page.html", *args)
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or problems.append(request.url))
        page.goto(file.as_uri() + fragment)
        page.wait_for_selector("main h1, noscript h2")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems
