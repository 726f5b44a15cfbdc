"""Arguments, progress and exit codes. Private: only the names in `mtls_spark.__all__` are public."""
