import pytest

from mtls_spark.config import load_config
from mtls_spark.errors import UsageError
from tests.nightly import MARCH, night, rows, save


def names(text):
    return load_config(settings={"sources.spellings": text}).sources.names()


def test_groups_are_parted_by_semicolons_or_lines():
    expected = {"bbc": "BBC", "bbc news": "BBC", "bbc.co.uk": "BBC", "times, the": "Times, The"}
    assert (
        names("BBC = BBC News | bbc.co.uk; Times, The =") == names("BBC=BBC News|bbc.co.uk\nTimes, The=\n") == expected
    )


@pytest.mark.parametrize(("text", "cause"), [("BBC, BBC News", "is written"), ("A = x; B = X", "to 'A' and to 'B'")])
def test_a_wrong_list_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        names(text)


def test_joined_spellings_are_one_source_in_the_tables_and_to_a_reader(mtls, tmp_path):
    articles = [one | {"source": ["Herald", "herald.example", "POST "][n % 3]} for n, one in enumerate(MARCH)]
    out = tmp_path / "out"
    night(save(tmp_path / "in.jsonl", articles), out, "sources.spellings=Herald = herald.example; The Post = post")
    assert {row["source"] for row in rows(out, "articles") if row["status"] == "used"} == {"Herald", "The Post"}
    story = rows(out, "timelines")[0]
    assert story["n_sources"] == 2
    printed = mtls("timeline", out, "--timeline", story["timeline_id"], "--source", "herald.example")
    assert "Herald" in printed and "Post" not in printed
