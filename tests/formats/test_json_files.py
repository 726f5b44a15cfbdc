import gzip
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs.spellings import json_lines
from mtls_spark.formats import json_files, streams


def causes(records):
    return [record.reason and record.reason.partition(":")[0] for record in records]


def test_one_bad_line_costs_one_record(read, articles):
    lines = [b'ext": "cut"}\n', json_lines(articles[:1]), b"\r\n# a comment\n[1, 2]\n", b'{"text": NaN,\n']
    records = read(b"".join(lines) + json_lines([articles[1] | {"text": None}, articles[2]]) + b'{"text": "cu')
    assert causes(records) == [
        "invalid JSON",
        None,
        "not a JSON object",
        "invalid JSON",
        "no text",
        None,
        "truncated file",
    ]
    assert [record.position for record in records] == [f"line {n}" for n in (1, 2, 5, 6, 7, 8, 9)]


def test_two_publishers_may_use_one_id(read, articles):
    records = read(json_lines([a | {"id": 95, "source": name} for a, name in zip(articles, "AB", strict=False)]))
    assert [(record.input_id, record.source, record.status) for record in records] == [("95", s, None) for s in "AB"]


@pytest.mark.parametrize("shares", [2, 3, 7, 241])
@pytest.mark.parametrize("numbered", [1 << 20, 500])
def test_shares_add_up_to_the_file(read, articles, shares, numbered, monkeypatch):
    monkeypatch.setattr(json_files, "_NUMBERED_BYTES", numbered)
    dated = [a | {"published": day} for a, day in zip(articles, ["1/2/24", "3/4/24", "5/6/24", "25/6/24"], strict=True)]
    data = b"\xef\xbb\xbf" + json_lines(dated).replace(b"\n", b"\n\n", 1)[:-1]
    assert [record.published.month for record in read(data)] == [2, 4, 6, 6]
    assert [record for i in range(shares) for record in read(data, part=(i, shares))] == read(data)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: b"[" + data.replace(b"}\n{", b"},\n{") + b"]"])
def test_the_first_share_reads_a_file_that_cannot_be_split(read, articles, pack):
    assert [len(read(pack(json_lines(articles)), part=(i, 3))) for i in range(3)] == [4, 0, 0]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda a: {"title": "Feed", "link": "https://a.example", "date": "2024-01-01", "tags": [{"n": 1}], "items": a},
        lambda a: {"hits": {"total": 4, "hits": [{"_id": 1, "_source": x} for x in a]}},
        lambda a: {"papers": {"one": {"link": "x", "articles": a}, "two": {"link": "y", "articles": []}}},
        lambda a: {x["id"]: x for x in a},
        lambda a: [{"page": 1, "articles": a[:2]}, {"page": 2, "articles": a[2:]}, {"page": 3, "articles": []}],
        lambda a: [x | {"comments": [{"text": "First!", "date": "2025-01-01"}]} for x in a],
        lambda a: json.loads(pd.DataFrame(a).to_json()),
        lambda a: json.loads(pd.DataFrame(a).to_json(orient="split")),
        lambda a: pd.DataFrame(a).to_dict("list"),
    ],
)
@pytest.mark.parametrize("indent", [None, 0, 2])
def test_articles_are_found_in_envelopes(read, articles, wrap, indent):
    records = read(json.dumps(wrap(articles), indent=indent))
    assert [(r.text, r.status) for r in records] == [(a["text"], None) for a in articles]


@pytest.mark.parametrize("document", ["[]", '{"status": "ok", "articles": []}', '{"response": {"docs": []}}'])
def test_an_empty_answer_is_no_fault(read, document):
    assert read(document) == []


def test_every_item_of_an_envelope_is_accounted_for(read, articles):
    records = read(json.dumps({"articles": [articles[0], None, {"foo": 1}, {"url": "u", "title": "t"}]}))
    assert causes(records) == [None, "not a JSON object", "no text field", "no text field"]


def test_unknown_names_are_listed_from_inside_the_envelope(read):
    document = json.dumps({"n": 2, "rows": [{"inhalt": "Neu.", "wann": "2024-03-05"}] * 2})
    assert [r.reason for r in read(document)] == ["no text field: set input.text_field to one of inhalt, wann"] * 2
    assert causes(read(document, text_field="inhalt", date_field="wann")) == [None, None]


@pytest.mark.parametrize("wrap", [list, lambda a: {"data": {"articles": a}}])
def test_a_cut_off_document_keeps_its_whole_articles(read, articles, wrap):
    records = read(json.dumps(wrap(articles))[:-70])
    assert causes(records) == [None, None, None, "truncated file"]
    assert records[-1].position == "file"


@pytest.mark.parametrize("form", ["```json\n{}\n```\n", "// saved on Monday\n{}", "# one\n\n# two\n{}\n"])
def test_a_comment_or_a_fence_around_a_document(read, articles, form):
    document = json.dumps(articles, indent=1)
    assert read(form.format(document)) == read(document)


def test_a_syntax_error_is_located(read, articles):
    records = read(json.dumps(articles, indent=1).replace('"a2"', "a2"))
    assert [record.reason for record in records] == [None, None, "invalid JSON: the file was read up to line 17"]


@pytest.mark.parametrize("save", [json_lines, json.dumps, lambda a: json.dumps({"n": 1, "articles": a})])
def test_limits_cost_one_record_each(read, articles, save):
    deep = json.loads("[" * 60 + "]" * 60)
    rows = [articles[0], articles[1] | {"text": 'a\\"]' * 400_000}, articles[2] | {"x": deep}, articles[3]]
    assert causes(read(save(rows), max_record_mb=1)) == [None, "record too large", "nested too deeply", None]


def test_an_envelope_may_be_larger_than_a_record(read, articles):
    records = read(json.dumps({"meta": {"n": 1}, "articles": articles * 2000}, ensure_ascii=False), max_record_mb=1)
    assert [record.text for record in records] == [article["text"] for article in articles] * 2000


@pytest.mark.parametrize("action", [{"index": {"_id": "1"}}, {"create": {}}, {"update": {"_index": "news", "_id": 7}}])
def test_the_actions_of_a_bulk_file_are_no_records(read, articles, action):
    bodies = [{"doc": article} if "update" in action else article for article in articles]
    lines = [line for body in bodies for line in (action, body)] + [{"delete": {"_id": "9"}}]
    assert [(r.text, r.status) for r in read(json_lines(lines))] == [(a["text"], None) for a in articles]


@pytest.mark.parametrize("count", [1, 2])
def test_a_feed_as_feedparser_gives_it(read, count):
    entry = {"title": "Dam fails", "link": "https://a.example/1", "published": "Tue, 05 Mar 2024 09:00:00 GMT"}
    entry |= {"summary": "It fell.", "summary_detail": {"type": "text/html", "value": "It fell."}}
    whole = entry | {"content": [{"type": "text/html", "value": "<p>It fell at dawn.</p>"}]}
    feed = {"title": "Gazette", "link": "https://a.example", "image": {"title": "Logo", "href": "https://a.example/l"}}
    records = read(json.dumps({"bozo": False, "entries": [whole, entry][:count], "feed": feed}))
    expected = [("<p>It fell at dawn.</p>", None), ("It fell.", "only the feed's summary")]
    assert [(record.text, record.reason) for record in records] == expected[:count]


EXTRAS = st.recursive(
    st.none() | st.floats() | st.text('{}[]"\\,: é\n', max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(EXTRAS, min_size=1, max_size=4), st.integers(30, 90), st.floats(0, 1))
def test_a_document_cut_anywhere_keeps_its_whole_articles(read, extras, chunk, share):
    rows = [json.dumps({"text": f"News {n}.", "date": "2024-03-05", "x": extra}) for n, extra in enumerate(extras)]
    document = '{"n": 12.5, "articles": [' + ", ".join(rows) + "]}"
    kept = document[: 30 + int(share * (len(document) - 31))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "CHUNK", chunk)
        *whole, last = read(kept)
    assert [record.text for record in whole] == [f"News {n}." for n, row in enumerate(rows) if row in kept]
    assert last.position == "file"


@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_endless_nesting(read, opening):
    assert causes(read(opening * 100_000))[0] == "nested too deeply"
