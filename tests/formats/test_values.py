import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import record_from_mapping
from mtls_spark.text.cleaning import clean_text

PARAGRAPHS = ["The Elm dam fell at dawn, the keeper said.", 'It\'s the valley’s "worst" flood.']


def text_of(value):
    record = record_from_mapping({"text": value, "date": "2024-03-05"}, InputConfig(), "row 1")
    return record.reason or record.text


@pytest.mark.parametrize(
    "value",
    [
        repr(PARAGRAPHS),
        repr(tuple(PARAGRAPHS)),
        str(np.array(PARAGRAPHS)),
        json.dumps(PARAGRAPHS),
        repr([PARAGRAPHS[0], None, "", PARAGRAPHS[1]]),
        repr("\n\n".join(PARAGRAPHS).encode()),
        repr("\r\n".join(PARAGRAPHS).encode("cp1252")),
        repr([paragraph.encode() for paragraph in PARAGRAPHS]),
        ["The ", "Elm dam", " fell at dawn", ", the keeper said.", PARAGRAPHS[1]],
        ["\n ", "The Elm dam fell at ", "dawn", ", the keeper said.", "\n", PARAGRAPHS[1]],
        ["The", "Elm dam", "fell at dawn, the keeper said.", PARAGRAPHS[1]],
        repr(["The ", "Elm dam", " fell at dawn, the keeper said.", PARAGRAPHS[1]]),
    ],
)
def test_printed_lists_bytes_and_text_nodes_give_the_paragraphs(value):
    assert clean_text(text_of(value)) == "\n".join(PARAGRAPHS)


@pytest.mark.parametrize("text", ["[Reuters] It fell [sic]", "['Tis gone] he wrote.", '("No")', "{'a' is no object}"])
def test_text_in_brackets_is_text(text):
    assert text_of(text) == text


def test_a_list_of_paragraphs_keeps_its_breaks():
    paragraphs = ["It fell. ", "What next ", "iPhone owners were warned.", "bbc.com has more."]
    assert text_of(paragraphs) == "\n\n".join(paragraphs)


@pytest.mark.parametrize("value", ["[]", "['']", "b''", [None]])
def test_an_empty_list_is_no_text(value):
    assert text_of(value) == "no text"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("aB .,'\"\\\n’[]", max_size=8), min_size=1, max_size=5), st.sampled_from([repr, json.dumps]))
def test_a_printed_list_reads_as_the_list_and_loses_no_character(pieces, show):
    pieces = ["News", *pieces]
    assert text_of(show(pieces)) == text_of(pieces)
    assert "".join(text_of(pieces).split()) == "".join("".join(pieces).split())
