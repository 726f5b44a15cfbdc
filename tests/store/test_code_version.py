import importlib
import sys

import pytest

from mtls_spark.store import code_version as versions

FILES = {
    "__init__": "",
    "step": '''"""A step."""
from toy import words
from toy.limits import LIMIT

def compute(text: str) -> list:
    """Cut the text."""
    from toy.late import tidy
    return words.split(tidy(text))[:LIMIT]  # the first few

def unrelated():
    return 1
''',
    "words": "MARKS = {' '}\nMARKS |= {','}\nMARKS.add(';')\n"
    "def split(text):\n    return MARKS\ndef join():\n    return 2\n",
    "limits": "LIMIT = 5\nOTHER = 6\n",
    "late": "def tidy(text):\n    return text.strip()\n",
}


@pytest.fixture
def version(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "toy").mkdir()

    def with_change(old="", new=""):
        assert any(old in source for source in FILES.values())
        for name, source in FILES.items():
            (tmp_path / f"toy/{name}.py").write_text(source.replace(old, new))
        importlib.invalidate_caches()
        versions._parsed.cache_clear()
        versions._definition.cache_clear()
        versions._digest_from.cache_clear()
        found = versions.code_version(importlib.import_module("toy.step").compute)
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        return found

    return with_change


@pytest.mark.parametrize(
    ("old", "new"), [("[:LIMIT]", "[LIMIT:]"), ("= 5", "= 4"), ("','", "'.'"), ("';'", "':'"), ("strip", "lower")]
)
def test_a_change_to_anything_that_the_function_reaches_is_a_new_version(version, old, new):
    assert version(old, new) != version()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("the first few", "some"),
        ("Cut the", "Split a"),
        ("A step", "One step"),
        ("-> list", "-> list[str]"),
        ("return 1", "return 9"),
        ("return 2", "return 9"),
        ("= 6", "= 9"),
        ("LIMIT = 5", "LIMIT = (\n    5\n)"),
    ],
)
def test_comments_layout_and_other_code_leave_the_version(version, old, new):
    assert version(old, new) == version()


def test_a_file_counts_by_its_bytes(tmp_path):
    (weights := tmp_path / "weights").write_text("1")
    before = versions.code_version(weights, "settings")
    weights.write_text("2")
    assert before != versions.code_version(weights, "settings") != versions.code_version(weights, "others")
