"""`mtls run` on each engine against plain 2SAPS (benchmarks/plain.py), one after the other on the same cores.

    python -m benchmarks.speed DATA [--mixture D24] [--only spark duckdb plain] [--keep FILE]

The table is printed again after each side. With `--keep`, each side's figures are saved in FILE, and a side that
`--only` leaves out is read from there. The title then names it, since its ratios are not from one run.
"""

import argparse
import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from benchmarks.datasets import Mixture, judge, mixtures, read_articles
from benchmarks.measure import ENGINES, Measured, cores, mtls_run, report, side_by_side, warm_up, watch, write_articles
from mtls_spark.evaluation.references import timelines_from_entries
from mtls_spark.store.reader import open_run

Timelines = Sequence[Mapping[date, str]]


def ours(engine: str, mixture: Mixture, folder: Path) -> tuple[Measured, Timelines]:
    measured = mtls_run(mixture.files, folder / engine, engine)
    timelines = timelines_from_entries(*map(open_run(str(folder / engine)).read, ("entries", "timelines")))
    return measured, [{day: " ".join(lines) for day, lines in one.items()} for one in timelines.values()]


def plain(mixture: Mixture, folder: Path) -> tuple[Measured, Timelines]:
    seconds, peaks = watch(["-m", "benchmarks.plain", *mixture.files, "--output", folder / "plain.json"])
    result = json.loads((folder / "plain.json").read_text())
    timelines = [{date.fromisoformat(day): text for day, text in one.items()} for one in result["timelines"]]
    return Measured(seconds, result["stages"], peaks, {"sentences_embedded": result["sentences_embedded"]}), timelines


def _quality(shared: Path, mixture: Mixture, timelines: Timelines) -> dict[str, float]:
    scorer = judge(shared)
    score = scorer.score(timelines, [scorer.read_text_timeline(path) for path in mixture.references])
    metrics = {"concat_r1": "concat ROUGE-1", "align_m1_r1": "align+m:1 ROUGE-1", "date_f1": "date F1"}
    matched = {f"matched {name}": round(score["matched"][metric], 3) for metric, name in metrics.items()}
    return {"timelines": len(timelines), **matched}


def main() -> None:
    sides = {engine: partial(ours, engine) for engine in ENGINES} | {"plain": plain}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/ and judge/")
    parser.add_argument("--mixture", default="D24")
    parser.add_argument("--only", nargs="+", choices=sides, default=list(sides))
    parser.add_argument("--keep", type=Path, metavar="FILE")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth article, for a trial")
    args = parser.parse_args()
    mixture = {mixture.name: mixture for mixture in mixtures(args.data.resolve(), "timeline17")}[args.mixture]
    saved = json.loads(args.keep.read_text()) if args.keep and args.keep.exists() else {}
    columns = {name: column for name, column in saved.items() if name not in args.only}
    title = f"{mixture.name} on {cores()} cores" + (f" ({', '.join(columns)}: from an earlier run)" if columns else "")
    if "plain" in args.only:
        watch(["-c", "from benchmarks.plain import fetch_model; fetch_model()"])
    warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        if args.every > 1:
            some = write_articles(read_articles(mixture.files)[:: args.every], Path(scratch, "some.jsonl.gz"))
            mixture = replace(mixture, files=(some,))
        for name in dict.fromkeys(args.only):
            measured, timelines = sides[name](mixture, Path(scratch))
            columns[name] = measured.column() | _quality(args.data, mixture, timelines)
            if args.keep:
                args.keep.write_text(json.dumps(saved | columns))
            report(title, side_by_side(columns, *(("plain", engine) for engine in ENGINES)))


if __name__ == "__main__":
    main()
