"""Bytes to article records. docs/input.md describes what is read."""

from mtls_spark.formats.fields import record_from_mapping
from mtls_spark.formats.reader import read_records
from mtls_spark.formats.record import Record

__all__ = ["Record", "read_records", "record_from_mapping"]
