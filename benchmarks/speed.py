"""`mtls run` against plain 2SAPS (benchmarks/plain.py), one after the other on the same cores.

    python -m benchmarks.speed DATA [--mixture D24] [--only ours|plain] [--keep FILE]

With `--keep`, each side's figures are saved in FILE, and a side that `--only` leaves out is read from there.
"""

import argparse
import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from benchmarks.datasets import Mixture, judge, mixtures, read_articles
from benchmarks.measure import Measured, cores, mtls_run, report, side_by_side, watch, write_articles
from benchmarks.quality import as_timelines
from mtls_spark.store.reader import open_run

Timelines = Sequence[Mapping[date, str]]


def ours(mixture: Mixture, folder: Path) -> tuple[Measured, int, Timelines]:
    measured = mtls_run(mixture.files, folder / "out")
    run = open_run(str(folder / "out"))
    return measured, run.read("run")["sentences_embedded"][0].as_py(), as_timelines(run.read("entries"))


def plain(mixture: Mixture, folder: Path) -> tuple[Measured, int, Timelines]:
    seconds, peaks = watch(["-m", "benchmarks.plain", *mixture.files, "--output", folder / "plain.json"])
    result = json.loads((folder / "plain.json").read_text())
    timelines = [{date.fromisoformat(day): text for day, text in one.items()} for one in result["timelines"]]
    return Measured(seconds, result["stages"], peaks), result["sentences_embedded"], timelines


def _quality(shared: Path, mixture: Mixture, timelines: Timelines) -> dict[str, float]:
    scorer = judge(shared)
    score = scorer.score(timelines, [scorer.read_text_timeline(path) for path in mixture.references])
    metrics = {"concat_r1": "concat ROUGE-1", "align_m1_r1": "align+m:1 ROUGE-1", "date_f1": "date F1"}
    matched = {f"matched {name}": round(score["matched"][metric], 3) for metric, name in metrics.items()}
    return {"timelines": len(timelines), **matched}


def main() -> None:
    sides = {"ours": ours, "plain": plain}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds data/ and judge/")
    parser.add_argument("--mixture", default="D24")
    parser.add_argument("--only", choices=sides)
    parser.add_argument("--keep", type=Path, metavar="FILE")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth article, for a trial")
    args = parser.parse_args()
    mixture = {mixture.name: mixture for mixture in mixtures(args.data, "timeline17")}[args.mixture]
    columns = json.loads(args.keep.read_text()) if args.keep and args.keep.exists() else {name: {} for name in sides}
    with tempfile.TemporaryDirectory() as scratch:
        if args.every > 1:
            some = write_articles(read_articles(mixture.files)[:: args.every], Path(scratch, "some.jsonl.gz"))
            mixture = replace(mixture, files=(some,))
        for name in [args.only] if args.only else sides:
            measured, embedded, timelines = sides[name](mixture, Path(scratch))
            quality = _quality(args.data, mixture, timelines)
            columns[name] = measured.column() | {"sentences embedded": embedded} | quality
            if args.keep:
                args.keep.write_text(json.dumps(columns))
    report(f"{mixture.name} on {cores()} cores", side_by_side(columns, ("plain", "ours")))


if __name__ == "__main__":
    main()
