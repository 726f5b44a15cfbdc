"""Score a run: `spark-submit jobs/evaluate_timelines.py DIR --reference FILE...`, as `mtls evaluate`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[1]))  # a checkout, where the package is not installed
    from mtls_spark.cli.main import main

    sys.exit(main(["evaluate", *sys.argv[1:]]))
