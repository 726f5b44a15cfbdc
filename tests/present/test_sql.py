import csv
import io
import json
import shutil
from pathlib import Path

from mtls_spark.cli.main import main
from mtls_spark.present.rows import write_table
from mtls_spark.store.files import LocalFiles
from mtls_spark.store.tables import PUBLIC


def rows(mtls, folder, query, *args):
    return json.loads(mtls("sql", folder, query, "--format", "json", *args))


def test_every_table_is_a_view_of_its_public_columns(mtls, news):
    assert {row["name"] for row in rows(mtls, news, "SHOW TABLES")} == set(PUBLIC)
    columns = rows(
        mtls, news, "SELECT table_name, column_name FROM information_schema.columns ORDER BY ordinal_position"
    )
    for table, schema in PUBLIC.items():
        assert [row["column_name"] for row in columns if row["table_name"] == table] == schema.names


def test_a_query_reads_the_newest_run_or_the_one_named(mtls, news):
    query = "SELECT max(date) AS last FROM entries"
    assert rows(mtls, news, query) == [{"last": "2024-03-21"}]
    assert rows(mtls, news, query, "--run", "1") == [{"last": "2024-03-12"}]


def test_a_folder_that_duckdb_cannot_reach_gives_the_same_answer(mtls, news, monkeypatch):
    query = "SELECT * FROM Entries JOIN texts USING (article_id), run ORDER BY sentence_id"
    local = rows(mtls, news, query)
    monkeypatch.setattr(LocalFiles, "local", False)
    assert local and rows(mtls, news, query) == local


def test_a_table_whose_files_are_gone_is_an_error_and_not_an_empty_answer(mtls, crowded, tmp_path, capsys):
    folder = shutil.copytree(crowded, tmp_path / "copy")
    shutil.rmtree(next(Path(folder).glob("runs/*/events")))
    assert rows(mtls, folder, "SELECT count(*) AS n FROM timelines") == [{"n": 60}]
    assert main(["sql", str(folder), "SELECT count(*) FROM events"]) == 1
    assert "holds no Parquet file" in capsys.readouterr().err


def test_the_table_is_aligned_and_counted(mtls, news):
    assert mtls(
        "sql", news, "SELECT rank, label, 1 / 3 AS x FROM timelines WHERE rank > 1 ORDER BY 1"
    ).splitlines() == [
        "rank  label                       x",
        "----  ---------------------  ------",
        "   2  Varga election ballot  0.3333",
        "   3  dockers strike port    0.3333",
        "(2 rows)",
    ]


def test_a_narrow_terminal_wraps_text_or_turns_the_row_on_its_side():
    write_table(["n", "text"], [(1, "word " * 20)], file := io.StringIO(), width=40)
    assert file.getvalue().count("word") == 20 and max(map(len, file.getvalue().splitlines())) <= 40
    write_table([f"column{n}" for n in range(9)], [range(9)], file := io.StringIO(), width=40)
    assert "column8  8" in file.getvalue().splitlines()


def test_only_the_table_stops_at_a_thousand_rows(mtls, news):
    assert "the first 1,000 rows" in mtls("sql", news, "FROM range(5000)")
    assert len(rows(mtls, news, "FROM range(5000)")) == 5000
    assert len(mtls("sql", news, "FROM range(5000)", "--format", "csv").splitlines()) == 5001


def test_json_keeps_types_and_repeated_names(mtls, news):
    query = "SELECT 1.5 AS a, 'nan'::double AS a, [DATE '2024-01-02'] AS days, stage_seconds, true AS yes FROM run"
    expected = {"a": 1.5, "a_": None, "days": ["2024-01-02"], "stage_seconds": {"embed": 1.5}, "yes": True}
    assert rows(mtls, news, query) == [expected]
    assert rows(mtls, news, "FROM run WHERE false") == []


def test_several_statements_come_from_standard_input(mtls, news, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("CREATE TABLE t AS FROM timelines;\nSELECT count(*) AS n FROM t;"))
    assert rows(mtls, news, "-") == [{"n": 3}]


def test_crawled_text_stays_text_in_every_format(mtls, hostile, hostile_texts):
    query = 'SELECT text, url, -1 AS number, [source] AS "=list" FROM entries ORDER BY timeline_id'
    outputs = {kind: mtls("sql", hostile, query, "--format", kind) for kind in ("table", "csv", "json")}
    assert all(out.replace("\n", "").isprintable() for out in outputs.values())
    assert [row["text"] for row in json.loads(outputs["json"])] == hostile_texts
    header, *body = csv.reader(io.StringIO(outputs["csv"]))
    assert header[3] == "'=list"
    assert [row[0] for row in body[4:]] == [f"'{text}" for text in hostile_texts[4:]]
    assert body[4][1].startswith("'=cmd") and {row[2] for row in body} == {"-1"}
