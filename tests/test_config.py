import pytest

from mtls_spark.config import Config, as_toml, conf_folder, load_config
from mtls_spark.errors import UsageError


def test_default_toml_lists_every_setting_with_its_reason():
    assert (conf_folder() / "default.toml").read_text() == as_toml(Config()), "run: mtls settings > conf/default.toml"
    assert load_config("default") == Config()


def test_a_preset_is_found_by_name_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_config("paper") == load_config("conf/paper.toml") != Config()


def test_single_settings_override_the_file_and_keep_their_types():
    config = load_config(
        "paper", ["events.alpha=1", "stories.merge=true", "scope.query=2024", "scope.as_of=2024-03-01"]
    )
    assert (config.events.alpha, config.stories.merge, config.events.gamma) == (1.0, True, 0.05)
    assert (config.scope.query, config.scope.as_of) == ("2024", "2024-03-01")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("events.alpah=0.2", "no setting events.alpah. Did you mean events.alpha"),
        ("events.alpha=1.5", "events.alpha must be a number from 0 to 1"),
        ("events.alpha=nan", "events.alpha must be"),
        ("timelines.max_dates=true", "timelines.max_dates must be a whole number"),
        ("events.select=best", "events.select must be one of reports, score, all"),
        ("scope.as_of=1 May", "scope.as_of must be YYYY-MM-DD"),
        ("events.alpha", "SECTION.KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(setting, message):
    with pytest.raises(UsageError, match=message):
        load_config(None, [setting])


@pytest.mark.parametrize(("text", "message"), [("[event]\nalpha = 0.2", "no setting event.alpha"), ("[events", "TOML")])
def test_a_wrong_file_is_refused(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_config(tmp_path / "mine.toml")
