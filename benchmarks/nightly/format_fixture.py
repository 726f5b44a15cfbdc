"""Make tests/store/format-N for today's format: an output folder to which every later release can add a night.

    python -m benchmarks.nightly.format_fixture

Once a format is released, its folder stays as it is. A later format gets a folder of its own.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

from benchmarks.synthetic import WordEncoder
from mtls_spark import sample
from mtls_spark.config import Config
from mtls_spark.pipeline.run import run
from mtls_spark.store.folder import FORMAT_VERSION


def main() -> None:
    target = Path(__file__).resolve().parents[2] / f"tests/store/format-{FORMAT_VERSION}"
    lines = sample.articles_path().read_text().splitlines(keepends=True)
    # The paths are relative, so that none of this machine's is stored.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("march.jsonl").write_text("".join(line for line in lines if json.loads(line)["published"] < "2024-04"))
        run(["march.jsonl"], "out", Config(), encoder=WordEncoder())
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree("out", target, ignore=shutil.ignore_patterns("latest", "work"))
    print(f"Wrote {sum(file.stat().st_size for file in target.rglob('*') if file.is_file()):,} bytes to {target}")


if __name__ == "__main__":
    main()
