"""The encoder against the stock int8 model and against torch, on the same sentences and one core.

python -m benchmarks.encoder DATA [--sentences 500]
"""

import argparse
import os
import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from benchmarks.datasets import crawl_files, read_articles
from benchmarks.measure import report
from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.text.encoder import load_encoder
from mtls_spark.text.encoder.files import GRAPH
from mtls_spark.text.encoder.on_onnx import open_session
from mtls_spark.text.sentences import split_sentences

TORCH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
Encode = Callable[[Sequence[str]], np.ndarray]


def stock_encoder(batch: int) -> Encode:
    """Run the int8 model as it is published, in batches sorted by length, with its tokenizer's own limit."""
    folder = load_encoder(EncoderConfig()).locate()
    session, tokenizer = open_session(folder / GRAPH), Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()

    def encode(texts: Sequence[str]) -> np.ndarray:
        tokens = [tokenizer.encode(text).ids for text in texts]
        order = np.argsort([len(row) for row in tokens])
        vectors = np.empty((len(texts), 384), np.float32)
        for start in range(0, len(order), batch):
            rows = order[start : start + batch]
            ids = np.array([tokens[row] + [0] * (len(tokens[rows[-1]]) - len(tokens[row])) for row in rows])
            mask = (ids != 0).astype(np.int64)
            (hidden,) = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
            vectors[rows] = (hidden * mask[..., None].astype(np.float32)).sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    return encode


def race(encoders: dict[str, Encode], texts: Sequence[str]) -> dict[str, tuple[float, np.ndarray]]:
    """Give each encoder's CPU seconds and vectors. They take turns, so that a busy spell slows them all."""
    seconds = dict.fromkeys(encoders, 0.0)
    vectors: dict[str, list[np.ndarray]] = {name: [] for name in encoders}
    by_length = sorted(texts, key=len)  # so that a turn's batches need as little padding as a whole corpus's would
    for start in range(0, len(texts), 96):
        for name, encode in encoders.items():
            encode(texts[:1])
            began = time.process_time()
            vectors[name].append(encode(by_length[start : start + 96]))
            seconds[name] += time.process_time() - began
    return {name: (seconds[name], np.concatenate(vectors[name])) for name in encoders}


def _lead_sentences(shared: Path, count: int) -> list[str]:
    articles = random.Random(0).sample(read_articles(crawl_files(shared)), count)
    leads = [a["text"][start:end] for a in articles for start, end in split_sentences(a["text"])[:5]]
    return random.Random(0).sample([text for text in leads if 6 <= len(text.split()) <= 80], count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds data/ and judge/")
    parser.add_argument("--sentences", type=int, default=500)
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    from sentence_transformers import SentenceTransformer

    texts = _lead_sentences(args.data, args.sentences)
    torch = "sentence-transformers on torch, batches of 32"
    whole = EncoderConfig.model.removesuffix(":static")
    encoders: dict[str, Encode] = {
        torch: partial(SentenceTransformer(TORCH_MODEL, device="cpu").encode, show_progress_bar=False),
        "stock int8, batches of 32": stock_encoder(32),
        "int8, one at a time (without `:static`)": load_encoder(EncoderConfig(model=whole)).encode,
        "`:static`, the default": load_encoder(EncoderConfig()).encode,
    }
    results = race(encoders, texts)
    rows = [
        {
            "encoder": name,
            "sentences a second": round(len(texts) / seconds),
            "times torch": round(results[torch][0] / seconds, 2),
            "mean cosine to torch": round(float((vectors * results[torch][1]).sum(axis=1).mean()), 4),
        }
        for name, (seconds, vectors) in results.items()
    ]
    report(f"{len(texts)} lead sentences of the crawl", rows)


if __name__ == "__main__":
    main()
