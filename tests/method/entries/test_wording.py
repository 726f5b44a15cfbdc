from mtls_spark.method.entries.wording import log_odds, parse_lexicon


def test_each_model_adds_up_its_own_weights():
    lexicon = parse_lexicon("dam\t-150\t20\t0\t-1\t500\t0\t10\ndam fell\t100\t-30\t7\t-99999")
    assert log_odds(["dam", "dam fell", "fell"], lexicon) == {
        "opens": -0.5,
        "event": -0.1,
        "news": 0.07,
        "title": -1000,
    }
    assert set(log_odds([], lexicon).values()) == {0}
