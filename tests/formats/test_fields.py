from datetime import date

import pandas as pd
import pytest

from mtls_spark.config import load_config
from mtls_spark.config.input import InputConfig
from mtls_spark.errors import UsageError
from mtls_spark.formats import record_from_mapping

DAY = date(2024, 3, 5)


def record(row, **settings):
    return record_from_mapping(row, InputConfig(**settings), "row 1")


@pytest.mark.parametrize(
    "row",
    [
        {"TEXT": "News.", " Publish Date ": "2024-03-05"},
        {"maintext": "News.", "text": None, "date_publish": "2024-03-05 10:00:00", "date_download": "2024-03-09"},
        {"raw_text": "News.", "date": "2024-03-05", "filedate": "2024-04-01"},
        {"fields": {"bodyText": "News."}, "webPublicationDate": "2024-03-05T10:00:00Z"},
        {"content": {"rendered": "News."}, "date": pd.Timestamp("2024-03-05 23:30", tz="US/Pacific")},
        {"body": ["News."], "year": 2024, "month": "March", "day": 5.0},
        {"text": b"News.", "date": "2024-03-05", "time": "10:15"},
    ],
)
def test_usual_names_in_any_case(row):
    result = record(row)
    assert (result.text, result.published, result.status, result.reason) == ("News.", DAY, None, None)


def test_settings_map_other_names_and_nested_ones():
    row = {"doc": {"parts": [{"p": "One."}, {"p": "Two."}]}, "Meta": {"when": ["2024-03-05"]}, "date": "2020-01-01"}
    result = record(row, text_field="story,doc.parts.p", date_field="meta.when.0")
    assert (result.text, result.published) == ("One.\n\nTwo.", DAY)


def test_a_record_without_the_mapped_field_gets_the_usual_names():
    assert record({"text": "News.", "date": DAY}, text_field="story").text == "News."


def test_a_missing_field_is_answered_with_the_fields_present():
    result = record({"doc": {"story": "News."}, "description": "Not the text.", "date": DAY, "url": "http://a.example"})
    assert result.reason == "no text field: set input.text_field to one of doc.story, description, date, url"
    assert (result.status, result.published, result.url) == ("rejected", DAY, "http://a.example")
    assert record({"text": "News.", "wann": DAY}).reason == "no date field: set input.date_field to one of text, wann"


@pytest.mark.parametrize("nothing", [None, "", " \n", "null", float("nan"), pd.NaT, pd.NA, []])
def test_empty_values(nothing):
    assert record({"text": nothing, "date": DAY}).reason == "no text"
    assert record({"text": "News.", "date": nothing}).reason == "no date"


def test_an_article_published_long_after_its_crawl_is_rejected():
    row = {"text": "News.", "fetched": "2024-03-05T12:00:00Z"}
    result = record(row | {"published": "2026-03-05"})
    assert (result.status, result.reason.partition(":")[0]) == ("rejected", "implausible date")
    assert record(row | {"published": "2024-03-06"}).status is None


def test_the_url_and_then_the_crawl_stand_in_for_a_date_and_say_so():
    row = {"text": "News.", "date_publish": "None", "date_download": "2024-03-09"}
    by_url, by_crawl = record(row | {"url": "https://a.example/2024/mar/05/dam"}), record(row)
    assert (by_url.published, by_url.status, by_url.reason) == (DAY, None, "dated by its URL")
    assert (by_crawl.published, by_crawl.reason) == (date(2024, 3, 9), "dated by its crawl")
    assert record(row, date_from_crawl=False).reason == "no date"


@pytest.mark.parametrize(
    ("fields", "source"),
    [
        ({"source": {"id": None, "name": "Gazette"}}, "Gazette"),
        ({"url": "https://WWW.gazette.example:8080/a"}, "gazette.example"),
        ({"source": "https://www.gazette.example/a/b"}, "gazette.example"),
        ({"source": "{'id': None, 'name': 'Gazette'}"}, "Gazette"),
        ({"source": '{"id": null, "name": "Gazette"}'}, "Gazette"),
        ({"source": "{'href': 'https://g.example', 'title': 'Gazette'}"}, "Gazette"),
        ({"source": "{'id': 3}", "url": "https://gazette.example/a"}, "gazette.example"),
        ({"url": "http://[broken"}, None),
    ],
)
def test_source(fields, source):
    assert record({"text": "News.", "date": DAY} | fields).source == source


def test_text_that_an_api_cut_short_keeps_only_whole_sentences():
    row = {"publishedAt": DAY, "content": "The dam failed at dawn. Mr. Roe sa… [+900 chars]", "description": "A flood."}
    assert (record(row).text, record(row).status) == ("A flood.\n\nThe dam failed at dawn.", None)
    result = record({"publishedAt": DAY, "content": "The dam fai… [+900 chars]"})
    assert (result.status, result.reason.partition(":")[0]) == ("excluded", "text cut short by the export")


WHOLE = "The dam above Elmford failed before dawn. The water reached the market square within an hour, police said."


@pytest.mark.parametrize(
    "teaser", ["The dam above Elmford […]", "A dam is gone.", "<p>The dam&hellip;</p>", "[Removed]"]
)
def test_a_teaser_gives_way_to_the_whole_text_unless_a_setting_names_it(teaser):
    row = {"date": DAY, "content": teaser, "body": WHOLE}
    assert record(row).text == WHOLE
    assert record(row, text_field="content,body").text != WHOLE


def test_a_text_does_not_give_way_to_itself_in_markup():
    assert record({"date": DAY, "text": WHOLE, "content": f"<p style='{'color: red;' * 30}'>{WHOLE}</p>"}).text == WHOLE


@pytest.mark.parametrize("placeholder", ["ONLY AVAILABLE IN PAID PLANS", "[Removed]", "Only available to subscribers."])
def test_a_placeholder_is_no_text(placeholder):
    row = {"date": DAY, "content": placeholder}
    assert record(row | {"description": WHOLE}).text == WHOLE
    for result in (record(row), record(row | {"description": placeholder})):
        assert (result.status, result.reason) == ("excluded", "text cut short by the export: it holds no text")


@pytest.mark.parametrize("source", [None, "archive.example"])
@pytest.mark.parametrize(
    "capture", ["web/20240305120000/https://www.", "7/20240305120000id_/http:/", "20240305120000/"]
)
def test_a_web_archive_s_address_gives_the_outlet_and_the_fetch_time(capture, source):
    url = f"https://archive.example/{capture}elm.example/dam"
    result = record({"text": WHOLE, "url": url, "source": source, "date_download": "2026-01-01"})
    assert (result.source, result.published, result.url) == ("elm.example", DAY, url)


def test_an_address_dates_a_record_that_has_no_date_field():
    assert record({"text": WHOLE, "url": "https://elm.example/2024/03/05/dam"}).published == DAY


@pytest.mark.parametrize(("text", "link"), [("summary", "canonical"), ("content", "alternate")])
def test_a_feed_reader_s_export(text, link):
    row = {text: {"content": WHOLE}, link: [{"href": "https://elm.example/a"}], "origin": {"title": "Elm Post"}}
    result = record(row | {"published": 1709632800, "crawlTimeMsec": "1709712000000"})
    assert (result.text, result.url, result.source) == (WHOLE, "https://elm.example/a", "Elm Post")
    assert (result.published, result.fetched) == (DAY, 1709712000)


def test_lone_surrogates_are_made_storable():
    result = record({"text": "a\ud83d b", "title": "\udc00!", "date": DAY, "id": 95.0})
    assert (result.text, result.title, result.input_id) == ("a\ufffd b", "\ufffd!", "95")


@pytest.mark.parametrize(
    "fields",
    [
        {"plaintext": "Lead.\n\nAftermath\n\nMore."},
        {"body": {"summary": ["Lead."], "sections": [{"headline": ["Aftermath"], "paragraphs": ["More."]}]}},
        {"body": {"summary": [], "sections": [{"paragraphs": ["Lead."]}, {"paragraphs": ["Aftermath", "More."]}]}},
        {"body": "{'summary': ['Lead.'], 'sections': [{'headline': ['Aftermath'], 'paragraphs': ['More.']}]}"},
    ],
)
def test_fundus_exports(fields):
    result = record(fields | {"publishing_date": "2024-03-05 09:00:00+01:00"})
    assert (result.text, result.published, result.reason) == ("Lead.\n\nAftermath\n\nMore.", DAY, None)


@pytest.mark.parametrize(
    ("row", "setting", "text"),
    [
        ({"LP": "Lead.", "TD": "Body."}, "LP+TD", "Lead.\n\nBody."),
        ({"LP": "Lead.", "TD": None}, "lp + td", "Lead."),
        ({"doc": {"intro": "Lead.", "rest": ["A.", "B."]}}, "story,doc.intro+doc.rest", "Lead.\n\nA.\n\nB."),
        ({"a+b": "Whole.", "a": "Part."}, "a+b", "Whole."),
    ],
)
def test_a_setting_joins_fields(row, setting, text):
    assert record(row | {"date": DAY}, text_field=setting).text == text


def test_a_setting_joins_a_day_and_a_time():
    row = {"text": "News.", "PD": "5 March 2024", "ET": "06:00"}
    assert record(row, date_field="PD", fetched_field="PD+ET").fetched == 1709618400


@pytest.mark.parametrize("flag", [True, False, 1, "TRUE", "yes", "draft"])
def test_a_flag_called_published_does_not_hide_the_date(flag):
    assert record({"text": "News.", "published": flag, "created_at": "2024-03-05"}).published == DAY


@pytest.mark.parametrize(
    "title",
    [
        "Mayor&#8217;s plan &amp; more",
        "Mayorâ€™s plan & more",
        "<b>Mayor’s</b>\n  plan & more",
        "['Mayor’s plan & more']",
    ],
)
def test_titles_and_sources_are_cleaned(title):
    result = record({"text": "News.", "date": DAY, "title": {"rendered": title}, "source": title})
    assert result.title == result.source == "Mayor’s plan & more"


@pytest.mark.parametrize("spelling", ["DMY", "Dmy", " dmy"])
def test_a_choice_is_taken_in_any_case(spelling):
    assert load_config(None, {"input.date_order": spelling}).input == InputConfig(date_order=spelling)
    assert InputConfig(date_order=spelling).date_order == "dmy"


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused_by_name(name):
    with pytest.raises(UsageError, match=r"input\.encoding"):
        InputConfig(encoding=name)
