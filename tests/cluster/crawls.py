"""Inputs for the cluster tests, and ways to move them."""

import json
import shutil

from mtls_spark.pipeline.ingest.remote import STREAM_FROM
from mtls_spark.store.hadoop import HadoopFiles
from tests.nightly import save


def save_large(path, articles):
    """Save articles with a field that nothing reads, and that makes the file large enough to be streamed."""
    padding = "x" * (STREAM_FROM // len(articles) + 1)
    return save(path, [json.dumps(article | {"padding": padding}) for article in articles])


def upload(file, folder):
    with file.open("rb") as source, HadoopFiles().writing(f"{folder}/{file.name}") as target:
        shutil.copyfileobj(source, target)
    return f"{folder}/{file.name}"


def download(folder, target):
    files = HadoopFiles()
    target.mkdir()
    for entry in files.children(folder):
        if entry.is_folder:
            download(entry.path, target / entry.name)
        else:
            with files.open(entry.path) as stream:
                (target / entry.name).write_bytes(stream.read())
    return target
