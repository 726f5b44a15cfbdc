import json
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs.spellings import response

DAY = date(2024, 3, 5)
HEADLINE = "Elm dam fails after a week of rain"
PARAGRAPHS = [
    "The dam above Elmford failed before dawn, and the water reached the market square within an hour, police said.",
    "Some 900 people slept in the school hall. The wall was last inspected on June 7, 2019, and was found to be sound.",
    "Engineers from the water agency will survey what is left of it once the river has fallen, the mayor said.",
]
EDITED = '<meta property="article:modified_time" content="2024-04-20T10:00:00Z">'


def html(head="", top="", byline="", foot="", lang="en-US", heading="h1", title=f"{HEADLINE} | Elm Post"):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
    return (
        f'<!doctype html><html lang="{lang}"><head><title>{title}</title>{head}</head><body>{top}'
        f"<article><{heading}>{HEADLINE}</{heading}>{byline}{body}</article>{foot}</body></html>"
    )


def linked(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def crawled(markup, url="https://elm.example/dam"):
    return response(url, datetime(2024, 4, 26, tzinfo=UTC), markup.encode())


ARTICLE = {"@type": "NewsArticle", "datePublished": "2024-03-05T23:00:00-08:00", "dateModified": "2024-04-20"}
OTHER = {"@type": "NewsArticle", "datePublished": "2024-01-01"}
SHOWN = "the date that it shows"


DATED = [
    ({"head": EDITED + linked(ARTICLE)}, "its datePublished"),
    ({"head": linked({"@graph": [OTHER | {"@type": "WebPage"}, ARTICLE]})}, "its datePublished"),
    ({"head": linked({"@type": "ItemList", "itemListElement": [OTHER]}) + linked([ARTICLE])}, "its datePublished"),
    ({"head": EDITED, "byline": '<meta itemprop="datePublished" content="2024-03-05">'}, "its datePublished"),
    (
        {"head": '<meta name="date" content="2024-04-26"><meta name="pubdate" content="20240305">'},
        "its publication",
    ),
    ({"head": EDITED + '<meta name="DC.date" content="2024-03-05">'}, "its date tag"),
    ({"head": EDITED, "byline": '<time datetime="2024-03-05T10:00">Tuesday</time>'}, SHOWN),
    (
        {"top": '<header><p class="date">Friday, April 26, 2024</p></header>', "byline": "<p>March 5, 2024</p>"},
        SHOWN,
    ),
    ({"top": '<div><time datetime="2024-04-26">Today</time></div>', "byline": "<b>5 March 2024</b>"}, SHOWN),
    ({"byline": "<p>Updated April 20, 2024 | Published March 5, 2024</p>"}, SHOWN),
    ({"byline": 'Updated <time datetime="2024-04-20">now</time> <time datetime="2024-03-05">then</time>'}, SHOWN),
    ({"byline": "<p>Inquiry to open on April 3, 2024</p><p>By Ann May, March 5, 2024, 3 min read</p>"}, SHOWN),
    ({"byline": "<figure><figcaption>June 7, 2019</figcaption></figure><i>5. März 2024</i>"}, SHOWN),
    ({"byline": "<p>05.03.2024</p>"}, SHOWN),
    ({"byline": '<time class="updated" datetime="2024-04-20">5 March 2024, updated 20 April 2024</time>'}, SHOWN),
    ({"byline": "March 5, 2024<br>"}, SHOWN),
    ({"byline": "<p>Publié le 5 mars 2024 à 10h15, mis à jour le 20 avril 2024</p>"}, SHOWN),
    ({"byline": '<aside><time datetime="2024-03-05">Tuesday</time></aside>'}, SHOWN),
    ({"top": '<span class="pubdate">5 March 2024</span>'}, SHOWN),
    ({"head": EDITED + linked(ARTICLE).replace("}", ",}")}, "a script in it"),
    ({"byline": "<p>05/03/2024</p>", "lang": "en-GB"}, SHOWN),
    (
        {"byline": "<p>03/05/2024</p>", "head": '<link rel="canonical" href="https://e.example/2024/03/05/a">'},
        SHOWN,
    ),
    ({"head": '<script>var page = {"publishedAt": "2024-03-05T10:00:00Z"}</script>'}, "a script in it"),
    ({"head": EDITED.replace("04-20", "03-05")}, "its last edit"),
]


@pytest.mark.parametrize(("parts", "place"), DATED)
def test_the_most_trustworthy_statement_dates_a_page_and_is_named(read, parts, place):
    (record,) = read(html(**parts))
    assert (record.published, record.status) == (DAY, None)
    assert record.reason.startswith(f"dated by the page: {place}")


@pytest.mark.parametrize("path", ["2024/04/12-hurt-in-flood/", "2024/04/20/dam", "dam-2024-04-20"])
def test_the_page_outranks_its_url(read, path):
    assert read(crawled(html(linked(ARTICLE)), f"https://elm.example/{path}"))[0].published == DAY


@pytest.mark.parametrize(
    "parts",
    [
        {"byline": '<span class="date">03/05/2024</span>'},
        {"head": '<meta name="pubdate" content="03/05/2024 10:15:00">' + EDITED},
        {"head": linked(ARTICLE | {"datePublished": "3/5/24"})},
        {"byline": "<p>Posted 03-05-2024</p>"},
    ],
)
def test_day_and_month_are_not_guessed(read, parts):
    (record,) = read(html(**parts))
    assert (record.reason.partition(":")[0], PARAGRAPHS[0] in record.text) == ("ambiguous date", True)
    assert read(html(**parts), date_order="mdy")[0].published == DAY
    assert read(html(**parts), date_order="dmy")[0].published == date(2024, 5, 3)


UNDATED = [
    {"head": '<meta name="dc.date" content="2023-12">'},
    {"head": linked(ARTICLE | {"datePublished": "2023", "dateModified": None})},
    {"byline": '<span class="date">March 5</span>'},
    {"byline": '<p>The wall was first seen to leak on <time datetime="2024-02-02">2 February 2024</time>.</p>'},
    {"top": '<header><p class="date">April 1, 2024</p></header>'},
    {"foot": '<aside><time datetime="2024-01-01">Jan 1</time></aside><footer>2 January 2024</footer>'},
    {"top": '<div id="header"><span class="pubdate">April 1, 2024</span></div>'},
    {"byline": '<article><h3><a href="/b">Other news</a></h3><time datetime="2024-01-01">Jan</time></article>'},
    {"foot": '<div id="comments"><p class="date">April 2, 2024</p></div>'},
]


@pytest.mark.parametrize("parts", UNDATED)
def test_without_a_day_of_its_own_the_url_the_folder_or_the_crawl_stands_in(read, parts):
    markup = html(**parts)
    assert read(markup)[0].reason == "no date"
    assert read(markup, "2024-03-05/a.html")[0].published == DAY
    (by_url,), (by_crawl,) = read(crawled(markup, "https://e.example/2024/03/05/a")), read(crawled(markup))
    assert (by_url.published, by_url.reason) == (DAY, "dated by its URL")
    assert (by_crawl.published, by_crawl.reason) == (date(2024, 4, 26), "dated by its crawl")


WITH_LOGOS = [
    {"top": '<h1 class="site-title">Elm Post</h1>', "heading": "h2"},
    {
        "top": '<header><h1><a href="/">Elm Post</a></h1></header>',
        "heading": "h2",
        "title": f"Elm Post: {HEADLINE}",
    },
    {"top": '<div id="logo"><h1>Elm Post</h1></div>', "heading": "div"},
    {"top": '<h1 class="brand">Elm Post</h1>', "heading": "h2", "title": "Elm Post"},
    {"top": "<h1>Elm Post</h1>"},
    {"byline": "<h2>Elm Post</h2>"},
    {"top": "<h2>elm dam flood news today</h2>", "title": "elm dam flood news today | Elm Post"},
]


@pytest.mark.parametrize("parts", WITH_LOGOS)
def test_the_headline_is_the_title_and_not_the_logo(read, parts):
    assert read(html(linked(ARTICLE), **parts))[0].title == HEADLINE


LEAD = "Water swept through the town of Elmford on Tuesday after its dam gave way in the night."
BODY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
NEXT = "".join(
    f"<p>The Oak Street library will close for {n} weeks of repairs, the council said.</p>" for n in range(9)
)
CAPTION = "<figure><p>The dam above Elmford, as it looked from the old road in the summer of 2019.</p></figure>"
TEASERS = "".join(
    f'<div><h3><a href="/{n}">Report {n}</a></h3><p>{text}</p></div>' for n, text in enumerate(PARAGRAPHS)
)


def layout(body, head=""):
    return f"<!doctype html><html><head><title>{HEADLINE}</title>{head}</head><body>{body}</body></html>"


def with_lead(lead):
    return layout(f'<article><h1>{HEADLINE}</h1>{lead}<div class="entry-content">{BODY}</div></article>')


def with_words(tag):
    return html(byline=f"<p>{LEAD.replace('Tuesday', f'<{tag}>Tuesday</{tag.split()[0]}>')}</p>")


TEXTS = [
    *(
        (with_lead(lead.format(LEAD) + CAPTION), [LEAD, *PARAGRAPHS])
        for lead in (
            "<header><p>{}</p></header>",
            '<div class="intro">{}</div>',
            '<p class="standfirst"><b>{}</b></p>',
            "<b>{}</b>",
        )
    ),
    *((with_words(tag), [LEAD, *PARAGRAPHS]) for tag in ("time", "button", 'span class="author"')),
    (html(foot=f"<article><h1>Library to close</h1>{NEXT}</article>"), PARAGRAPHS),
    (html(heading="h2", foot=f"<div><article><h2>Library to close</h2>{NEXT}</article></div>"), PARAGRAPHS),
    (html(foot=f'<article><h1>Library to close</h1><div class="entry-content">{NEXT}</div></article>'), PARAGRAPHS),
    (layout(f'<div class="n"><h1>{HEADLINE}</h1>{BODY}</div><div class="n"><h1>Library</h1>{NEXT}</div>'), PARAGRAPHS),
    (html(foot=f"<article><h2>Library to close</h2>{NEXT}</article>"), PARAGRAPHS),
    (html(foot=f'<div class="next"><h1>Library to close</h1>{NEXT}</div>'), PARAGRAPHS),
    (layout(f'<div class="top"><h1>{HEADLINE}</h1><p></p><p></p></div><article><h1>{HEADLINE}</h1>{BODY}'), PARAGRAPHS),
    (layout(f"<article><h1>{HEADLINE}</h1></article><article>{BODY}</article>"), PARAGRAPHS),
    (layout("<h1>One moment</h1><p>Please show that you are not a robot, and we will take you to the page.</p>"), []),
    (layout("<h1>Sorry</h1><p>Page not found. It may have moved, or the link that you followed may be old.</p>"), []),
    (layout(f"<main><h1>Local news</h1>{TEASERS}</main>"), []),
]


@pytest.mark.parametrize(("markup", "paragraphs"), TEXTS)
def test_the_text_is_the_whole_article_and_nothing_else(read, markup, paragraphs):
    (record,) = read(crawled(markup))
    assert (record.text or "").splitlines() == paragraphs
    assert (record.status, record.title) == ((None, HEADLINE) if paragraphs else ("excluded", None))


def test_an_article_that_states_its_date_may_be_a_list_or_speak_of_robots(read):
    for body in (TEASERS, f"<p>{LEAD} Its sirens are now tested by a captcha.</p>"):
        assert read(layout(f"<article><h1>{HEADLINE}</h1>{body}</article>", linked(ARTICLE)))[0].status is None


DISTRACTIONS = {
    "head": [
        EDITED,
        linked({"@graph": 3}),
        linked([None, {"@type": []}]),
        '<meta name="expires" content="2025-01-01">',
    ],
    "top": ['<nav><p class="date">April 1, 2024</p></nav>', "<h1></h1><!-- 2024-04-01 -->", "<h2>Elm Post</h2>"],
    "foot": ['<aside><p itemprop="datePublished">2024-01-01</p></aside>', "<footer><time>2024-01-02</time></footer>"],
}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.dates(date(1995, 1, 1), date(2090, 1, 1)),
    st.sampled_from(["<p>%B %d, %Y</p>", '<time datetime="%Y-%m-%d">then</time>', "<div><b>%d %b</b> %Y</div>"]),
    st.fixed_dictionaries(
        {part: st.lists(st.sampled_from(forms)).map("".join) for part, forms in DISTRACTIONS.items()}
    ),
)
def test_no_other_date_on_the_page_displaces_the_byline(read, day, form, parts):
    assert read(html(byline=day.strftime(form), **parts))[0].published == day
