import pytest

from mtls_spark.config import load_config
from mtls_spark.errors import UsageError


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
