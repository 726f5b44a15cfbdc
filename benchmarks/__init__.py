"""Benchmarks. Run one from the checkout as `python -m benchmarks.NAME`."""
