"""Benchmarks. Run one from the checkout, as in `python -m benchmarks.quality` or `python -m benchmarks.inputs.dates`.

The modules here measure the method's quality and speed, or hold what all benchmarks share. Each package measures one
other part of the product.
"""
