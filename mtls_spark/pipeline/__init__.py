"""The Spark job, from records to tables. Private: only the names in `mtls_spark.__all__` are public."""
