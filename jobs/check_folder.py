"""Verify an output folder: `spark-submit jobs/check_folder.py DIR [--repair]`, as `mtls check`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[1]))  # a checkout, where the package is not installed
    from mtls_spark.cli.main import main

    sys.exit(main(["check", *sys.argv[1:]]))
