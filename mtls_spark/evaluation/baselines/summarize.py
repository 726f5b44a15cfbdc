"""Summarize a segment by a method's name."""

from mtls_spark.evaluation.baselines import chieu, ghalandari, martschat
from mtls_spark.evaluation.baselines.segment import Segment, Summary

_METHODS = {"chieu": chieu.summarize, "martschat": martschat.summarize, "ghalandari": ghalandari.summarize}


def summarize(segment: Segment, method: str, seed: int = 0) -> Summary:
    """Return the sentences of each chosen day, in the order of the days. A segment may yield none."""
    return dict(sorted(_METHODS[method](segment, seed).items()))
