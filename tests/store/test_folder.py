import json
import re
from pathlib import Path

import duckdb
import pytest

from mtls_spark.errors import UsageError
from mtls_spark.evaluation.scoring import Score
from mtls_spark.store.folder import Segment
from mtls_spark.store.reader import open_run
from mtls_spark.store.scores import write_scores
from mtls_spark.store.upkeep import worth_merging
from tests.nightly import files, note, rows, save, toy_night


def add(tmp_path, number, *settings):
    return toy_night(save(tmp_path / f"{number}.jsonl", [note("flood", number)]), tmp_path / "out", *settings)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("thesis.tex", "mine", "not an output folder"),
        ("mtls-spark.json", "[]", "not an output folder"),
        ("mtls-spark.json", '{"format_version": 99}', "format version 99"),
    ],
)
def test_a_foreign_or_newer_folder_is_refused_untouched(tmp_path, name, content, message):
    save(tmp_path / "out" / name, [content])
    before = files(tmp_path / "out")
    with pytest.raises(UsageError, match=message):
        add(tmp_path, 1)
    assert files(tmp_path / "out") == before and len(list((tmp_path / "out").iterdir())) == 1


def test_a_newer_commit_is_refused(tmp_path):
    add(tmp_path, 1)
    save(tmp_path / "out/commits/000002.json", [{"format_version": 99}])
    with pytest.raises(UsageError, match="Upgrade"):
        add(tmp_path, 2)


def test_a_wrong_folder_or_run_is_named(tmp_path):
    with pytest.raises(UsageError, match="missing or empty"):
        open_run(str(tmp_path / "out"))
    run_id = add(tmp_path, 1).run.run_id
    assert open_run(f"file://{tmp_path}/out", "1").run_id == run_id
    with pytest.raises(UsageError, match=f"has no run 7. It keeps {run_id}"):
        open_run(str(tmp_path / "out"), "7")


def test_every_table_of_an_empty_run_is_readable_with_its_columns(tmp_path):
    run = toy_night(save(tmp_path / "none.jsonl", []), tmp_path / "out").run
    for table, folders in run.folders.items():
        read = duckdb.read_parquet([f"{folder}/*.parquet" for folder in folders])
        assert read.columns == run.schemas[table].names


def test_many_nights_leave_few_files_and_whole_runs(tmp_path):
    counts = []
    for number in range(1, 25):
        run = add(tmp_path, number, "run.keep_runs=3").run
        write_scores(run, [Score(None, None, "matched", "date", 1.0, 1.0, 1.0)])
        counts.append(len(files(tmp_path / "out")))
    assert max(counts[12:]) <= max(counts[:12])
    assert run.folder.numbers() == [22, 23, 24] and len(run.folder.names("runs")) == 3
    assert (tmp_path / "out/latest").resolve().name == run.run_id and not run.folder.names("work")
    for number in (22, 23, 24):
        assert len(rows(tmp_path / "out", "texts", number)) == len(rows(tmp_path / "out", "articles", number)) == number
    assert len({row["run_id"] for row in rows(tmp_path / "out", "evaluation")}) == run.read("evaluation").num_rows == 24


def test_a_year_of_nights_rewrites_each_byte_a_few_times():
    segments, written, most = [Segment("vectors", "", "backlog", 500 << 20)], 0, 0
    for night in range(365):
        segments.append(Segment("vectors", "", str(night), 1 << 20))
        if chosen := worth_merging(segments):
            size = sum(segment.size for segment in chosen)
            segments = [*(one for one in segments if one not in chosen), Segment("vectors", "", f"m{night}", size)]
            written += size
        most = max(most, len(segments))
    assert most <= 12 and written <= 10 * 365 << 20


def test_the_documented_recipe_reads_the_newest_run_without_the_package(tmp_path):
    for number in (1, 2):
        add(tmp_path, number)
    save(tmp_path / "out/runs/000003-dead/entries/part-0.parquet", ["half a file"])
    page = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    recipe = re.search(r"```sql\n(-- DuckDB.*?)```", page, re.DOTALL)[1]
    database = duckdb.connect()
    database.execute(recipe.replace("/data/timelines", str(tmp_path / "out")))
    assert database.sql("SELECT count(*) FROM entries JOIN texts USING (article_id)").fetchall() == [(2,)]
    assert json.loads((tmp_path / "out/commits/000002.json").read_text())["format_version"] == 3
    health = re.search(r"```sql\n(-- Health.*?)```", page, re.DOTALL)[1]
    assert len(database.execute(health.replace("/data/timelines", str(tmp_path / "out"))).fetchall()) == 2
