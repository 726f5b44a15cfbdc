"""The output folder. Private: only the names in `mtls_spark.__all__` are public."""
