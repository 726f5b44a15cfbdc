"""`python -m mtls_spark` is the `mtls` command."""

import sys

from mtls_spark.cli.main import main

sys.exit(main())
