import io

import pytest

from mtls_spark.config.input import InputConfig
from mtls_spark.formats import read_records


@pytest.fixture(scope="session")
def read():
    def read(data, path="crawl/a.dat", part=(0, 1), **settings):
        data = data.encode() if isinstance(data, str) else data
        return list(read_records(lambda: io.BytesIO(data), path, InputConfig(**settings), part))

    return read


@pytest.fixture(scope="session")
def articles():
    texts = {
        "2024-03-05": 'The dam failed on Monday, and 1,200 people left Müllheim. "We had no warning," the mayor said.',
        "2024-03-18": "A café reopened after the flood; its owner paid £3.50 a bag for sand.\nIt’s the first to do so.",
        "2024-04-02": "© Müller & Co: 3 < 5, said on 4 July 2023. An inquiry began on Tuesday in the capital, Łódź.",
        "2024-12-31": "The long-awaited report blamed upkeep, officials said.\nThe owner, Hydro\\West, will appeal.",
    }
    return [
        {"id": f"a{n}", "published": day, "title": f"Flood, part {n}", "text": text, "url": f"https://news.example/{n}"}
        for n, (day, text) in enumerate(texts.items())
    ]
