"""Packaging. The metadata is in pyproject.toml; this file puts conf/ inside the wheel."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["mtls_spark", "mtls_spark.*"]), "mtls_spark.conf"],
    package_dir={"mtls_spark.conf": "conf"},
    package_data={
        "": ["*.toml", "*.conf", "*.json", "*.jsonl", "*.txt", "*.html", "*.css", "*.js", "*.properties", "py.typed"],
        "mtls_spark.method": ["fitted/*.json"],
    },
)
