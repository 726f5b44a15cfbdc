"""What `mtls run` does, with hashed words for vectors.

python -m benchmarks.scaling.hashed_run INPUT DIR ENGINE
"""

import sys

from benchmarks.synthetic import WordEncoder
from mtls_spark.cli.summary import show_progress
from mtls_spark.config import load_config
from mtls_spark.pipeline.run import run


def main(inputs: str, output: str, engine: str) -> None:
    config = load_config(settings={"encoder.languages": "all"})  # invented words are in no language
    run([inputs], output, config, encoder=WordEncoder(), engine_name=engine, progress=show_progress())


if __name__ == "__main__":
    main(*sys.argv[1:])
