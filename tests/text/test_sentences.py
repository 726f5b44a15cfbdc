import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtls_spark.text.sentences import MAX_CHARS, split_sentences


def sentences(text, language="en"):
    return [text[start:end] for start, end in split_sentences(text, language)]


@pytest.mark.parametrize(
    "expected",
    [
        ["Søren 😀 waved.", "Nobody waved back."],
        ["Sen. Ames met Lt. Col. Roy at 3 p.m. Monday.", "They spoke on Sept. 15 about Roe v. Wade."],
        ["The U.S. Army left the U.S.", "The move cost $3.5 million."],
        ["John F. Doe of Acme Inc. resigned on 6 May.", "Shares fell."],
        ['"It is over. We lost," she said.', "Fans left."],
        ["She said: “We lost.”", "Fans left."],
        ["“Why now?” Smith asked.", "Nobody knew."],
        ["He called it “a disgrace. ”", "Others agreed."],
        ["The yard found a buyer in the U.S.", "Unions in Velby protested."],
        ["The barge capsized at 4 a.m.", "Divers reached it by noon."],
        ["The order went to Orr Marine Inc.", "Shares rose."],
        ["She grew up in Reno, Nev.", "Friends said she was shy."],
        ["He spoke to the U.S. Supreme Court and was heard."],
        ["A base run by the U.S. Marines was hit."],
        ["At 4 a.m. Orr called the police."],
        ["It shut at 4 p.m. Eastern time and reopened at 9 a.m. Monday as planned."],
        ["Orr Marine Inc. Chief Executive Ann Lee resigned."],
        ["The dam failed in 2024.", "Talks began in May.", "“Velby is gone,” said Lunn.", "The river fell."],
        ["The dam failed (it was old. Nobody knew) on Monday.", "Velby flooded."],
        ['A stray " mark opens here.', "Prices rose.", "Wages fell."],
    ],
)
def test_boundaries(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_long_quotation_is_split():
    assert len(sentences("“" + "The river rose all through the night. " * 10 + "We left,” she said.")) == 11


def test_a_line_break_always_ends_a_sentence():
    assert sentences("  A headline\r\n\nThe story began\n---\n") == ["A headline", "The story began"]


def test_other_languages():
    assert sentences("Am 3. Mai kam Dr. Weber. Er blieb.", "de") == ["Am 3. Mai kam Dr. Weber.", "Er blieb."]
    assert sentences("下雨了。他说：“走吧。”好。", "zh") == ["下雨了。", "他说：“走吧。”", "好。"]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "de",
            [
                "Der 1. FC Velby gewann am 5. Jänner.",
                "Sein 80. Geburtstag war am 3. Okt. 2020.",
                "Es kamen 30.",
                "Dann ging er.",
            ],
        ),
        ("es", ["El 1.º de mayo habló la Dra. Ruiz.", "Nadie contestó."]),
        ("fr", ["M. Roy est arrivé le 1er janv. 2020.", "Il y en a sept.", "Le Dr. Blanc est parti."]),
        ("it", ["L'on. Rossi ha parlato.", "La Velby S.p.A. ha chiuso."]),
        ("pt", ["Chegou em 3 de jan. de 2020 à Av. Central.", "Eram dez.", "Ele saiu."]),
        ("nl", ["Op 3 jan. 2020 kwamen o.a. Piet en Jan.", "Zij bleven."]),
    ],
)
def test_ordinals_and_abbreviations_end_no_sentence(language, expected):
    assert sentences(" ".join(expected), language) == expected


@pytest.mark.parametrize("unit", ["word ", "x"])
def test_an_endless_sentence_is_cut_and_nothing_is_lost(unit):
    text = "It began. A" + unit * (2_000_000 // len(unit)) + "\nIt ended."
    found = sentences(text)
    assert (found[0], found[-1]) == ("It began.", "It ended.")
    assert max(map(len, found)) <= MAX_CHARS
    assert "".join(found).replace(" ", "") == "".join(text.split())


_PIECES = ["Mr.", "The", "it", "U.S.", "é", "😀", "\ud800", "\x00", "3", *" . ! ? 。\n\r\t\xa0\"“”'‘’()[]"]


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(st.text() | st.lists(st.sampled_from(_PIECES)).map("".join), st.sampled_from(["en", "de", "ja", "und", ""]))
def test_any_text_gives_clean_spans_that_keep_every_letter(text, language):
    spans = split_sentences(text, language)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    found = [text[start:end] for start, end in spans]
    assert all(sentence and sentence == sentence.strip() and "\n" not in sentence for sentence in found)
    assert [*filter(str.isalnum, "".join(found))] == [*filter(str.isalnum, text)]
