"""A run's time outside embedding, against the stock int8 model's time for the run's sentences."""

import os
import random
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.measure import Measured, cores, report
from mtls_spark.store.reader import open_run


def against_stock(run: Measured, output: Path, sample_size: int) -> None:
    """Time the model on a sample of a first run's sentences, and scale that to the number which the run embedded.

    It takes them singly and in batches. The faster form is the yardstick.
    """
    texts = sorted(set(open_run(str(output)).read("sentences", ["text"])["text"].to_pylist()))
    sample = random.Random(0).sample(texts, min(sample_size, len(texts)))
    embedded = run.counts["sentences_embedded"]
    stock = {batch: _seconds(sample, batch) * embedded / len(sample) for batch in (1, 32)}
    others = run.seconds - run.stages["embed"]
    row = {
        "sentences embedded": embedded,
        "stock int8 singly, s": round(stock[1], 1),
        "in batches of 32, s": round(stock[32], 1),
        "our embedding, s": round(run.stages["embed"], 1),
        "all but embedding, s": round(others, 1),
        "its share of the faster stock": round(others / min(stock.values()), 3),
    }
    report(f"The stock model's time for the run's sentences, from a random {len(sample):,} of {len(texts):,}", [row])


def _seconds(texts: list[str], batch: int) -> float:
    """Time the stock model as Spark would run it: a process on every core, all at once. Loading is not counted."""
    shares = [texts[core :: cores()] for core in range(cores())]
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        return max(pool.map(_time_share, shares, [batch] * cores()))


def _time_share(texts: list[str], batch: int) -> float:
    from benchmarks.encoder import stock_encoder

    os.environ["OMP_NUM_THREADS"] = "1"
    encode = stock_encoder(batch)
    encode(texts[:batch])
    start = time.perf_counter()
    encode(texts)
    return time.perf_counter() - start
