"""`mtls pack` and `mtls doctor`."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import Any

from mtls_spark.cli.run import add_setting_arguments
from mtls_spark.config import load_config
from mtls_spark.errors import MtlsError, UsageError


def register(commands: Any) -> None:
    pack = commands.add_parser("pack", help="pack the environment and the model, for spark-submit --archives")
    pack.add_argument("--output", default=".", metavar="DIR", help="where env.tgz and model.tgz go (default: here)")
    pack.add_argument(
        "--with", dest="others", action="append", default=[], metavar="PACKAGE", help="another installed package"
    )
    add_setting_arguments(pack)
    pack.set_defaults(handler=_pack)

    doctor = commands.add_parser("doctor", help="check Java, versions, the model, and the executors' access to files")
    doctor.add_argument("inputs", nargs="*", metavar="INPUT", help="check that the executors can read these")
    doctor.add_argument("--output", metavar="DIR", help="check that the executors can write here")
    add_setting_arguments(doctor)
    doctor.set_defaults(handler=_doctor)


def _pack(args: argparse.Namespace) -> None:
    config = load_config(args.config, args.set)
    if "://" in args.output:
        raise UsageError("`mtls pack` writes to a local folder. Copy the archives from there to any other file system.")

    from mtls_spark.deploy.pack import pack_environment, pack_model, required_packages
    from mtls_spark.text.encoder import load_encoder

    model = load_encoder(config.encoder).model
    packages = required_packages(model, args.others)
    folder = Path(args.output)
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Packing {model.name}, and mtls-spark with {len(packages)} other packages ...", file=sys.stderr)
    pack_model(model, folder / "model.tgz")
    pack_environment(packages, folder / "env.tgz")
    for path in (folder / "env.tgz", folder / "model.tgz"):
        print(f"{path}  {path.stat().st_size / 1e6:,.0f} MB")
    archives = shlex.quote(f"{folder / 'env.tgz'}#environment,{folder / 'model.tgz'}#model")
    print(
        f"\nPYSPARK_DRIVER_PYTHON={shlex.quote(sys.executable)} PYSPARK_PYTHON=./environment/bin/python \\\n"
        f"  spark-submit --master MASTER --archives {archives} jobs/build_timelines.py INPUT --output DIR"
    )


def _doctor(args: argparse.Namespace) -> None:
    config = load_config(args.config, args.set)

    from mtls_spark.cli.main import explain, printable
    from mtls_spark.deploy.doctor import examine

    failed = []
    for finding in examine(config, args.inputs, args.output):
        verdict, detail = ("FAILED", explain(finding.error)) if finding.error else ("ok", finding.detail)
        print(f"{verdict:<7}{finding.check:<9}{printable(detail)}", flush=True)
        failed += [finding] if finding.error else []
    if failed:
        names = ", ".join(finding.check for finding in failed)
        raise MtlsError(f"These checks failed: {names}.") from failed[0].error
