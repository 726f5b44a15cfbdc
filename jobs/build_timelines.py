"""Build timelines: `spark-submit jobs/build_timelines.py INPUT... --output DIR`, as `mtls run`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[1]))  # a checkout, where the package is not installed
    from mtls_spark.cli.main import main

    sys.exit(main(["run", *sys.argv[1:]]))
