"""Check a cluster: `spark-submit jobs/check_cluster.py INPUT... --output DIR`, as `mtls doctor`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[1]))  # a checkout, where the package is not installed
    from mtls_spark.cli.main import main

    sys.exit(main(["doctor", *sys.argv[1:]]))
