import hashlib
import os
import random
import subprocess
import sys

import pytest

from benchmarks.inputs.copies import cases, found
from mtls_spark.text.addresses import canonical_url
from mtls_spark.text.copies import (
    are_copies,
    band_keys,
    content_digest,
    signature,
    signatures,
)

RNG = random.Random(0)
TEXTS = [[f"w{RNG.randrange(3000)}" for _ in range(RNG.randrange(400, 900))] for _ in range(100)]


@pytest.mark.parametrize("case", cases(TEXTS, RNG))
def test_edited_copies_are_found_and_shared_furniture_is_not_enough(case):
    pair = cases(TEXTS, random.Random(1))[case]
    folded = sum(found(*pair(words)) for words in TEXTS)
    assert folded >= 95 if case.startswith("copy") else folded <= 7


def test_a_footer_alone_is_no_copy_of_an_article_above_it():
    assert not found(TEXTS[0][:200], TEXTS[1][:50] + TEXTS[0][:200])


def test_unrelated_texts_share_no_key():
    keys = [key for words in TEXTS for key in band_keys(signature(" ".join(words)))]
    assert len(set(keys)) == len(keys) == 16 * len(TEXTS)
    assert all(0 <= key < 2**63 for key in keys)


@pytest.mark.parametrize("words", ["the dam at velby fell", "la presa de ávila cayó", "плотина рухнула в среду"])
def test_case_and_marks_do_not_count(words):
    loud = f"“{words.upper().replace(' ', ' — ')}!”"
    assert signature(loud) == signature(words)
    assert content_digest(loud) == content_digest(words) != content_digest(words + "é")


def test_short_texts():
    assert are_copies(signature("Five die in Paris blast"), signature("FIVE DIE IN PARIS BLAST!"))
    assert not are_copies(
        signature("Police say that five people died in a blast on Monday in Paris"),
        signature("Police say that nine people died in a blast on Monday in Rome"),
    )
    assert len({signature(text) for text in ("", "?", "!", "One", "One two", "\ud800")}) == 6


def test_the_order_of_two_signatures_does_not_matter():
    sketches = [signature(" ".join(words)) for words in (TEXTS[0], TEXTS[0][:-30], TEXTS[1], TEXTS[0][5:], [])]
    assert [are_copies(sketches[0], other) for other in sketches] == [True, True, False, True, False]
    assert all(are_copies(a, b) == are_copies(b, a) for a in sketches for b in sketches)


def test_a_signature_does_not_depend_on_the_texts_beside_it():
    texts = ["One", "One", "", "x y z x y z", *map(" ".join, TEXTS[:3]), "One two"]
    assert signatures(texts) == list(map(signature, texts))


def test_signatures_are_those_that_stored_takedowns_hold():
    texts = ["The dam failed on Monday.", "", "x y z x y z x y z", "ダムが決壊した"]
    assert hashlib.sha256(b"".join(signatures(texts))).hexdigest()[:16] == "a450638d255d9949"


def test_another_process_gives_the_same_signature():
    code = "from mtls_spark.text.copies import signature; print(signature('The dam failed on Monday.').hex())"
    env = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert printed.strip() == signature("The dam failed on Monday.").hex()


@pytest.mark.parametrize(
    "url",
    [
        "https://www.News.example:443/café/?page=2&id=7#comments",
        "http://news.example/caf%C3%A9?utm_source=x&id=7&amp;page=2&fbclid=y",
        " news.example/café?id=7&CMP=share&page=2",
    ],
)
def test_one_page_has_one_url(url):
    assert canonical_url(url) == "news.example/café?id=7&page=2"


def test_different_pages_stay_apart():
    urls = ["a.example/x?id=1", "a.example/x?id=2", "a.example/X?id=1", "a.example/#!/1", "a.example/#!/2", "http://["]
    assert len(set(map(canonical_url, [*urls, "a.example/?q=日本", "a.example/?q=中国"]))) == 8


def test_a_signature_never_changes_since_takedowns_store_it():
    sketch = signature("The Harrow Dam gave way on Monday, and the river Wend flooded Kelderby within the hour.")
    assert hashlib.sha256(sketch).hexdigest()[:16] == "d4032192223e33b4"
