"""Find the dates that news text names, and resolve them against the day of publication."""

from mtls_spark.text.dates.context import Mention
from mtls_spark.text.dates.tagger import find_dates

__all__ = ["Mention", "find_dates"]
