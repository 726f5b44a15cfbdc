"""Tables whose folders hold replaced rows. The logs are written as the Delta protocol describes them."""

import os
import struct
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from mtls_spark.errors import UsageError
from mtls_spark.pipeline.ingest.inputs import list_inputs
from mtls_spark.store.folder import Folder
from tests.nightly import note, rows, save, toy_night

OLD, NEW, OTHER = "day=1/old.parquet", "day=1/new one.parquet", "day=2/other.parquet"


@pytest.fixture
def table(tmp_path):
    for name in (OLD, NEW, OTHER, "day=1/never committed.parquet", "_change_data/cdc.parquet"):
        save(tmp_path / "table" / name, [])
    return tmp_path / "table"


def log(table, version, *actions):
    save(table / f"_delta_log/{version:020d}.json", actions)


def listed(table, path):
    return [os.path.relpath(file.path, table) for file in list_inputs([f"{table}/{path}"], Folder.at("out")).files]


@pytest.mark.parametrize(
    ("path", "expected"), [("", [NEW, OTHER]), ("day=1", [NEW]), ("*/*.parquet", [NEW, OTHER]), (OLD, [])]
)
def test_any_part_of_a_delta_table_gives_its_current_files(table, path, expected):
    log(table, 0, {"add": {"path": OLD}}, {"add": {"path": OTHER}})
    log(table, 1, {"add": {"path": NEW.replace(" ", "%20")}}, {"remove": {"path": OLD}})
    assert listed(table, path) == expected


def test_a_log_is_read_from_its_checkpoint(table):
    log(table, 11, {"remove": {"path": OTHER}})
    actions = [{"add": {"path": name, "size": 0}, "remove": None} for name in (NEW, OTHER)]
    checkpoint = pa.Table.from_pylist([*actions, {"remove": {"path": OLD}}])
    pq.write_table(checkpoint, table / f"_delta_log/{10:020d}.checkpoint.parquet")
    assert listed(table, "") == [NEW]


@pytest.mark.parametrize("path", ["", "day=1", OLD])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        (f"_delta_log/{1:020d}.json", {"add": {"path": OLD}}),
        (f"_delta_log/{0:020d}.json", {"add": {"path": OLD, "deletionVector": {"cardinality": 1}}}),
        (f"_delta_log/{0:020d}.json", {"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}),
        (".hoodie/hoodie.properties", ""),
        ("metadata/v1.metadata.json", {}),
    ],
)
def test_any_part_of_a_table_whose_current_rows_are_unclear_is_refused(table, name, content, path):
    save(table / name, [content])
    with pytest.raises(UsageError, match="DataFrame"):
        listed(table, path)


def test_a_night_reads_only_the_new_files_of_a_table_that_delta_rs_keeps(tmp_path):
    def append(*numbers):
        notes = [note("flood", number, source="Elm Post/UK 100%") for number in numbers]
        write_deltalake(
            tmp_path / "t", pa.Table.from_pylist(notes), mode="append", partition_by=["source", "published"]
        )

    def night():
        summary = toy_night(tmp_path / "t", tmp_path / "out").summary
        return summary["files_read"], summary["total_records"]

    append(1, 29, 2)
    DeltaTable(tmp_path / "t").delete("url LIKE '%/29'")
    assert night() == (2, 2)
    DeltaTable(tmp_path / "t").create_checkpoint()
    append(3)
    assert night() == (1, 3)
    assert {(row["source"], row["published"].day) for row in rows(tmp_path / "out", "articles")} == {
        ("Elm Post/UK 100%", day) for day in (2, 3, 4)
    }


def test_a_table_that_lacks_a_file_of_its_log_is_refused(table):
    log(table, 0, {"add": {"path": OLD}}, {"add": {"path": "day=3/not copied.parquet"}})
    with pytest.raises(UsageError, match="lacks files"):
        listed(table, "")


def test_the_rows_in_a_deletion_vector_are_not_read(tmp_path):
    table = tmp_path / "a table"
    notes = pa.Table.from_pylist([note("flood", number) for number in range(3)])
    write_deltalake(table, notes, configuration={"delta.enableDeletionVectors": "true"})
    (file,) = table.glob("*.parquet")
    second_row = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, 1)  # as a Roaring bitmap
    vector = table / "deleted.bin"
    vector.write_bytes(struct.pack(">BI", 1, len(second_row)) + second_row + struct.pack(">I", zlib.crc32(second_row)))
    action = {"path": file.name, "partitionValues": {}, "size": file.stat().st_size, "dataChange": True}
    marked = {"storageType": "p", "pathOrInlineDv": vector.as_uri(), "offset": 1, "sizeInBytes": len(second_row)}
    added = {"modificationTime": 0, "stats": '{"numRecords": 3}', "deletionVector": marked | {"cardinality": 1}}
    log(table, 1, {"remove": action}, {"add": action | added})
    toy_night(table, tmp_path / "out")
    assert sorted(row["position"] for row in rows(tmp_path / "out", "articles")) == ["row 1", "row 3"]
