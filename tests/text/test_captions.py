import pytest

from mtls_spark.text.captions import is_caption


@pytest.mark.parametrize(
    "sentence",
    [
        "Mayor Ann Lee speaks to reporters in Norbury on May 3, 2019.",
        "Mayor Ann Lee speaks at a rally, Friday, May 3, 2019, in Norbury, N.Y.",
        "Mayor Ann Lee listens during a hearing at the town hall.",
        "Ann Lee (left) and Bo Chan outside the town hall.",
        "Flooded streets in Norbury, Britain, May 3, 2019.",
        "FILE - The town hall of Norbury.",
        "The town hall of Norbury (AP Photo/Bo Chan)",
    ],
)
def test_a_caption_is_known(sentence):
    assert is_caption(sentence, "en")


@pytest.mark.parametrize(
    "sentence",
    [
        "Mayor Ann Lee spoke to reporters in Norbury on May 3, 2019.",
        "Rep. Bo Chan (R) resigned on Friday.",
        "The council agreed to hold a vote on May 3.",
        "Police said the photo was taken last year.",
    ],
)
def test_a_report_is_spared(sentence):
    assert not is_caption(sentence, "en")


def test_a_credit_counts_in_any_language():
    assert is_caption("Das Rathaus von Norbury. Foto: Bo Chan/dpa", "de")
