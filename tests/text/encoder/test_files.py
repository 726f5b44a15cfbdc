from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import constants

from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.errors import MtlsError, UsageError
from mtls_spark.text.encoder.files import GRAPH, find_model

DEFAULT = EncoderConfig.model.removesuffix(":static")
FILES = ("config.json", "tokenizer.json", GRAPH)
NEWEST = "f" * 40


class Hub:
    """Stands in for the client's two calls, and fills a cache as the client does."""

    def __init__(self, cache):
        self.cache, self.status, self.revisions = cache, 200, []

    def model_info(self, repository, revision, timeout):
        self.revisions.append(revision)
        if self.status != 200:
            error = OSError("refused")
            error.response = SimpleNamespace(status_code=self.status) if self.status else None
            raise error
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=file) for file in FILES])

    def download(self, repository, file, revision):
        root = self.cache / f"models--{repository.replace('/', '--')}"
        path = root / "snapshots" / (revision or NEWEST) / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'{{"commit": "{revision or NEWEST}"}}')
        if not revision:
            (root / "refs").mkdir(exist_ok=True)
            (root / "refs" / "main").write_text(NEWEST)
        return str(path)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "model_info", hub.model_info)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub.download)
    return hub


def test_the_default_model_stays_at_its_commit_and_is_asked_for_once(hub):
    model = find_model(DEFAULT)
    assert hub.revisions == [model.folder.name]
    assert model.folder.name != NEWEST
    for file in FILES:  # some other program fetches the newest commit
        hub.download(DEFAULT, file, None)
    hub.status = 503
    assert find_model(DEFAULT) == model
    assert len(hub.revisions) == 1


def test_a_cached_copy_of_another_commit_is_kept(hub):
    for file in FILES:
        hub.download(DEFAULT, file, None)
    assert find_model(DEFAULT).folder.name == NEWEST
    assert not hub.revisions


def test_any_other_model_takes_the_newest_commit(hub):
    assert find_model("example/other").folder.name == NEWEST


@pytest.mark.parametrize(
    ("status", "advice"),
    [(429, "answered 429.*HF_TOKEN"), (503, "answered 503.*again later"), (403, "answered 403"), (None, "Connect to")],
)
def test_a_hub_that_does_not_answer_is_explained(hub, status, advice):
    hub.status = status
    with pytest.raises(MtlsError, match=f"cannot be downloaded.*{advice}.*encoder.model"):
        find_model(DEFAULT)


def test_a_name_that_the_hub_does_not_know_is_the_users_mistake(hub):
    hub.status = 404
    with pytest.raises(UsageError, match="neither a folder nor"):
        find_model("example/misspelt")
