import json
from datetime import date

import pytest

from benchmarks.inputs.spellings import rss
from mtls_spark.text.cleaning import clean_text

TEXT = "The café’s wall fell.\nOak & Sons will mend it."
MARKUP = "<p>The café’s wall fell.</p><p>Oak &amp; Sons will mend it.</p>"
URL = "https://elm.example/a?b=1&c=2"
LINK = URL.replace("&", "&amp;")


def feed(item, start='<rss xmlns:c="urn:content" xmlns:m="http://search.yahoo.com/mrss/">'):
    shared = f"<m:title>A picture</m:title><title>Wall falls</title><link>{LINK}</link><m:content>Cut.</m:content>"
    when = "<pubDate>Tue, 05 Mar 2024 23:30:00 -0800</pubDate>"
    return f"{start}<channel><title>Elm Post: World</title><item>{shared}{when}{item}</item></channel></rss>"


def atom(content):
    return f"""<!-- saved --><feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://elm.example/"><entry>
        <link rel="enclosure" href="a.jpg"/><link href="a?b=1&amp;c=2"/><title>Wall falls</title><summary>Cut.</summary>
        <updated>2024-04-01T00:00:00Z</updated><published>2024-03-05T23:30:00-08:00</published>{content}</entry></feed>"""


WHOLE = feed(f"<description>Cut.</description><c:encoded><![CDATA[{MARKUP}]]></c:encoded>")
ITEM = {"url": URL, "title": "Wall falls", "content_html": MARKUP, "date_published": "2024-03-05T23:30:00-08:00"}
FEEDS = [
    WHOLE,
    f'\ufeff\n<?xml version="1.0"?>\r\n<?xml-stylesheet href="a.xsl"?>\r\n{WHOLE}',
    f'<?xml version="1.0" encoding="UTF-16"?>{WHOLE}'.encode("utf-16"),
    f'<?xml version="1.0" encoding="macintosh"?>{WHOLE}'.encode("mac-roman"),
    f'<?xml version="1.0" encoding="UTF-8"?>{WHOLE}'.encode("cp1252"),
    f'<!DOCTYPE rss SYSTEM "rss-0.91.dtd">{WHOLE}',
    feed("<description>The caf&eacute;&#8217;s wall\x08 fell.&#3;\nOak & Sons will mend it.</description>").replace(
        LINK, URL
    ),
    atom(f'<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{MARKUP}</div></content>'),
    atom(f'<content type="html">{MARKUP.replace("&", "&amp;").replace("<", "&lt;")}</content>'),
    f"""<rdf:RDF xmlns:rdf="urn:rdf" xmlns="http://purl.org/rss/1.0/" xmlns:dc="urn:dc"><channel><title>Elm</title>
        </channel><item><title>Wall falls</title><link>{LINK}</link><dc:date>2024-03-05</dc:date>
        <description>{MARKUP}</description></item></rdf:RDF>""",
    json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "Elm Post", "items": [ITEM]}, indent=1),
]


@pytest.mark.parametrize("data", FEEDS)
def test_each_kind_of_feed_as_it_is_really_served(read, data):
    (item,) = read(data, "feed")
    assert (clean_text(item.text), item.title, item.published) == (TEXT, "Wall falls", date(2024, 3, 5))
    assert (item.url, item.source, item.status) == (URL, "elm.example", None)


def test_a_summary_is_noted_and_a_headline_needs_the_setting(read):
    assert read(feed("<description>It fell.</description>"))[0].reason == "only the feed's summary"
    assert read(feed(""))[0].reason == "no text"
    assert read(feed(""), text_field="title")[0].text == "Wall falls"


def test_a_long_feed_is_streamed_and_keeps_its_items_before_a_fault(read, articles):
    data = rss(articles * 1000)
    assert len(data) > 1 << 20 and [item.status for item in read(data, max_record_mb=1)] == [None] * 4000
    for damaged, cause in ((data[:-50], "truncated file"), (data[:-50] + b"</br>" + data[-50:], "invalid XML")):
        *whole, last = read(damaged)
        assert (len(whole), last.position, last.reason.partition(":")[0]) == (3999, "file", cause)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (
            '<!DOCTYPE rss [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>' + feed("<description>&b;</description>"),
            "entities",
        ),
        (feed("<a>" * 300 + "</a>" * 300), "nested too deeply"),
        (feed("<a/> " * 20_000), "record too large"),
    ],
    ids=["entities", "depth", "size"],
)
def test_xml_past_a_limit_is_refused(read, data, cause):
    (fault,) = read(data, max_record_mb=1)
    assert cause in fault.reason
