"""Spark SQL on DuckDB. A query either means there what it means on Spark, or fails."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa
import sqlglot
import xxhash
from sqlglot import exp

from mtls_spark.errors import MtlsError

_SETTINGS: dict[str, Any] = {
    "disabled_optimizers": "join_order",  # as on Spark, joins run in the order that they are written
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # or a misspelt table could be taken for a Python variable
}
_SPARK_SEED = 42
_OTHER_VALUES = {"hash"}  # DuckDB has a function of this name too
_FRAME = re.compile(r"\bframe__(\w+)")


def connect(**settings: Any) -> duckdb.DuckDBPyConnection:
    """Open an empty database that has the functions of Spark's which DuckDB lacks."""
    database: Any = duckdb.connect(config=_SETTINGS | settings)
    database.create_function("xxhash64", _xxhash64, ["VARCHAR"], "BIGINT", type="arrow", null_handling="special")
    return without_progress_bar(database)


def without_progress_bar(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    with suppress(duckdb.InvalidInputException):  # a notebook without widgets has no bar, and refuses the setting
        connection.execute("SET enable_progress_bar = false")
    return connection


def translate(query: str, tables: Mapping[str, str]) -> str:
    """Spell a query for DuckDB, with `tables[name]`, a name or a query in brackets, in the place of `{name}`."""
    translated = _translate(query.format(**{name: f"frame__{name}" for name in tables}))
    return _FRAME.sub(lambda match: tables[match[1]], translated)


def with_spark_types(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Narrow the sums of integers, which have 128 bits in DuckDB and 64 in Spark."""
    types = [str(kind) for kind in relation.types]
    if not any("HUGEINT" in kind for kind in types):
        return relation
    columns = zip(map(quoted, relation.columns), types, strict=True)
    return relation.project(
        ", ".join(f"CAST({name} AS {kind.replace('HUGEINT', 'BIGINT')}) AS {name}" for name, kind in columns)
    )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@cache
def _translate(query: str) -> str:
    try:
        tree = sqlglot.parse_one(query, read="spark")
        for node in list(tree.walk()):
            if isinstance(node, exp.Hint):  # it changes Spark's plan, and no result
                node.pop()
            elif isinstance(node, exp.Table) and not node.alias and (frame := _FRAME.fullmatch(node.name)):
                node.set("alias", exp.TableAlias(this=exp.to_identifier(f"_{frame[1]}")))
            elif isinstance(node, exp.Column) and (frame := _FRAME.fullmatch(node.table)):
                node.set("table", exp.to_identifier(f"_{frame[1]}"))
            elif isinstance(node, exp.ArrayAgg | exp.ArrayUniqueAgg):  # of nulls alone, DuckDB would make no list
                whole = node.parent if isinstance(node.parent, exp.Window) else node
                whole.replace(filled := exp.Coalesce(expressions=[exp.Array()]))
                filled.set("this", whole)
            elif isinstance(node, exp.Lambda):  # older releases of sqlglot write an arrow, which DuckDB refuses
                node.set("colon", True)
            elif isinstance(node, exp.Anonymous) and node.name.lower() in _OTHER_VALUES:
                raise sqlglot.UnsupportedError(f"{node.name} has other values there")
        return tree.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.errors.SqlglotError as error:
        raise MtlsError(f"DuckDB cannot run this query ({error}): {' '.join(query.split())[:300]}") from error


def _xxhash64(texts: pa.ChunkedArray) -> pa.Array:
    """Spark's function for one string. Cache keys hang on it, so that both engines can take turns on a folder."""
    values = texts.cast(pa.large_binary()).to_pylist()
    hashes = [_SPARK_SEED if value is None else xxhash.xxh64_intdigest(value, _SPARK_SEED) for value in values]
    return pa.array(hashes, pa.uint64()).view(pa.int64())
