"""The terminal view, SQL, the page and exports. Private: only the names in `mtls_spark.__all__` are public."""
