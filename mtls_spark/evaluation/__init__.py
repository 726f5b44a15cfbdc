"""Metrics, references and baselines. Private: only the names in `mtls_spark.__all__` are public."""
