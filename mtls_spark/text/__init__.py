"""Sentences, dates, copies and the encoder. Private: only the names in `mtls_spark.__all__` are public."""
