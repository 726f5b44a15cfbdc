import importlib

import pytest

from mtls_spark import sample
from mtls_spark.cli.main import main
from mtls_spark.engine.executors import ask_executors
from mtls_spark.errors import MtlsError


def verdicts(capsys):
    return {line.split()[1]: line.split()[0] for line in capsys.readouterr().out.splitlines()}


def test_a_missing_java_is_the_only_finding(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert main(["doctor"]) == 1
    assert verdicts(capsys) == {"Java": "FAILED"}


@pytest.mark.spark
def test_a_sound_set_up_passes_and_nothing_is_left_behind(spark, tmp_path, capsys):
    assert main(["doctor", str(sample.articles_path()), "--output", str(tmp_path / "new" / "out")]) == 0
    assert verdicts(capsys) == dict.fromkeys(["Java", "Spark", "versions", "model", "input", "output"], "ok")
    assert not list(tmp_path.iterdir())


@pytest.mark.spark
def test_every_fault_is_reported_at_once(spark, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    arguments = [str(tmp_path / "missing"), "--output", str(tmp_path), f"--set=encoder.model={tmp_path}"]
    assert main(["doctor", *arguments]) == 1
    assert [check for check, verdict in verdicts(capsys).items() if verdict != "ok"] == ["model", "input", "output"]
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.spark
def test_an_executor_that_lacks_a_package_is_explained_in_a_line(spark):
    with pytest.raises(MtlsError, match=r"^An executor cannot .*No module named 'absent'.*mtls pack[^\n]*$"):
        ask_executors(spark, lambda: importlib.import_module("absent"))
