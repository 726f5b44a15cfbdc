"""What the output folder asks of a file system, on real HDFS and S3."""

import random
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from mtls_spark.engine.executors import ask_executors
from mtls_spark.errors import MtlsError
from mtls_spark.pipeline.ingest.remote import STREAM_FROM
from mtls_spark.store.hadoop import HadoopFiles
from mtls_spark.store.streaming import HadoopAccess
from tests.cluster.servers import HADOOP_VERSION


@pytest.fixture
def folder(spark, store, request):
    return f"{store}/files/{request.node.originalname}"


def write(path, content, **options):
    with HadoopFiles().writing(path, **options) as stream:
        stream.write(content)


def read(path):
    with HadoopFiles().open(path) as stream:
        return stream.read()


def test_a_file_is_replaced_whole_and_nothing_is_left_beside_it(folder):
    write(f"{folder}/a [1]", b"first")
    write(f"{folder}/a [1]", b"second")
    with pytest.raises(ZeroDivisionError), HadoopFiles().writing(f"{folder}/a [1]") as stream:
        stream.write(b"third" * (1 // 0))
    assert read(f"{folder}/a [1]") == b"second"
    assert [entry.name for entry in HadoopFiles().children(folder)] == ["a [1]"]


def test_of_writers_that_all_found_a_name_free_only_one_gets_it(folder, monkeypatch):
    if folder.startswith("s3a") and [int(part) for part in HADOOP_VERSION.split(".")] < [3, 4, 2]:
        pytest.skip("this S3A has no conditional upload")
    together, absolute = threading.Barrier(4, timeout=60), HadoopFiles.absolute

    def after_the_check(files, path):
        together.wait()
        return absolute(files, path)

    monkeypatch.setattr(HadoopFiles, "absolute", after_the_check)
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(write, f"{folder}/commit", bytes([n]), exclusive=True) for n in range(4)]
    (winner,) = (n for n, attempt in enumerate(tries) if not isinstance(attempt.exception(), FileExistsError))
    assert read(f"{folder}/commit") == bytes([winner])
    assert len(HadoopFiles().children(folder)) == 1


def test_a_worker_seeks_with_hadoop_s_credentials_and_a_failure_fails_its_task(spark, folder):
    def piece(access, path):
        with access.opener() as open_file, open_file(path) as stream:
            stream.seek(1000)
            return zlib.crc32(stream.read())

    content = random.Random(0).randbytes(STREAM_FROM)
    write(f"{folder}/large", content)
    access = HadoopAccess.of_driver()
    assert set(ask_executors(spark, partial(piece, access, f"{folder}/large"))) == {zlib.crc32(content[1000:])}
    with pytest.raises(MtlsError, match=r"^An executor cannot read .*/missing: .*FileNotFound"):
        ask_executors(spark, partial(piece, access, f"{folder}/missing"))
