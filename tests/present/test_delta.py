from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from mtls_spark import open_run
from mtls_spark.present import delta
from tests.commands import article, mtls
from tests.nightly import everything_in, files, save

GONE = article("gone", title="Aaa secret")  # first in any order, as statistics would have it


@pytest.fixture
def out(tmp_path):
    mtls("run", save(tmp_path / "a.jsonl", [GONE, article("kept")]), "--output", tmp_path / "out")
    return tmp_path / "out"


def export(out, code=0):
    return mtls("export", out, "--format", "delta", "--output", out.parent / "the lake", code=code)


def exported(out, name, version=None):
    table = DeltaTable(out.parent / "the lake" / name, version)
    return table.version(), sorted(map(repr, table.to_pyarrow_table().to_pylist()))


def test_each_export_is_one_commit_for_each_table_and_earlier_ones_stay(out):
    export(out)
    first = exported(out, "articles")
    mtls("run", save(out.parent / "b.jsonl", [article("new")]), "--output", out)
    export(out)
    run = open_run(out)
    for name in run.schemas:
        assert exported(out, name) == (1, sorted(map(repr, run.read(name).to_pylist())))
    assert exported(out, "articles", 0) == first


@pytest.mark.parametrize("killed", [False, True])
def test_the_export_after_a_takedown_leaves_nothing_of_the_article(out, monkeypatch, killed):
    lake, traces = out.parent / "the lake", (GONE["text"][:20], GONE["title"], GONE["url"])
    export(out)
    (lake / "texts/part-1.parquet#1").write_text(GONE["text"])
    assert all(trace in everything_in(lake) for trace in traces)
    mtls("forget", out, "--url", GONE["url"])
    if killed:
        with monkeypatch.context() as patch:
            patch.setattr(delta, "_clear_history", lambda *_: None)
            export(out)
    export(out)
    assert not any(trace in everything_in(lake) for trace in traces)
    version, texts = exported(out, "texts")
    assert (version, len(texts)) == (1 + killed, 1)


@pytest.mark.parametrize(
    "write", [lambda path: write_deltalake(path, pa.table({"a": [1]})), lambda path: save(path / "a", [1])]
)
def test_what_is_no_export_is_left_alone(out, write):
    write(out.parent / "the lake/entries")
    before = files(out.parent / "the lake")
    assert "something else" in export(out, code=2).printed
    assert files(out.parent / "the lake") == before


def test_a_folder_of_the_first_format_is_exported_with_today_s_columns(tmp_path):
    folder = Path(__file__).parents[1] / "store/format-1"
    mtls("export", folder, "--format", "delta", "--output", tmp_path)
    table, expected = DeltaTable(tmp_path / "timelines").to_pyarrow_table(), open_run(folder).read("timelines")
    assert table.num_rows and table.to_pylist() == expected.to_pylist()
