"""Take articles down: `spark-submit jobs/forget_articles.py DIR --url URL`, as `mtls forget`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[1]))  # a checkout, where the package is not installed
    from mtls_spark.cli.main import main

    sys.exit(main(["forget", *sys.argv[1:]]))
