"""A digest of each row, which follows from its declared columns and is the same on both engines."""

from collections.abc import Sequence

import pyarrow as pa

from mtls_spark.engine.seam import Engine, Frame

DIGEST = pa.field("row_digest", pa.int64())
MODULUS = 1 << 62
# Unlike an exclusive or, a sum keeps rows that come twice from cancelling out.
SUM_OF_DIGESTS = f"CAST(sum(CAST(row_digest AS DECIMAL(38, 0))) % {MODULUS} AS BIGINT)"


def with_digests(engine: Engine, rows: Frame, columns: pa.Schema, also: Sequence[str] = ()) -> Frame:
    """Select `also` and the `columns`, and add `row_digest`, a digest of those `columns`."""
    names = ", ".join(f"`{name}`" for name in (*also, *columns.names))
    spelled = spell_row(columns)
    return engine.sql(f"SELECT {names}, xxhash64({spelled}) AS row_digest FROM {{rows}}", rows=rows)


def spell_row(columns: pa.Schema) -> str:
    """Spell one string that changes whenever one of these columns does."""
    return _joined([_spelled(f"`{column.name}`", column.type) for column in columns])


def digest_groups(engine: Engine, members: Frame, of_articles: Sequence[Frame]) -> dict[str, int]:
    """Digest each `name` of `members`: its rows there, and those of its articles in the other frames.

    All the frames have `article_id` and `row_digest`.
    """
    frames = {f"part{number}": frame for number, frame in enumerate(of_articles)}
    parts = " UNION ALL ".join(f"SELECT article_id, row_digest FROM {{{name}}}" for name in frames)
    query = f"""SELECT name, {SUM_OF_DIGESTS} AS digest FROM (
                    SELECT name, row_digest FROM {{members}}
                    UNION ALL SELECT m.name, p.row_digest FROM (
                        SELECT article_id, {SUM_OF_DIGESTS} AS row_digest FROM ({parts}) GROUP BY article_id
                    ) p JOIN {{members}} m ON p.article_id = m.article_id
                ) WHERE name IS NOT NULL GROUP BY name"""
    rows = engine.collect(engine.sql(query, members=members, **frames))
    return dict(zip(rows["name"].to_pylist(), rows["digest"].to_pylist(), strict=True))


def _spelled(value: str, kind: pa.DataType) -> str:
    """The engines write floats, bytes and lists each in its own way."""
    if pa.types.is_list(kind):
        text = f"array_join(transform({value}, item -> {_spelled('item', kind.value_type)}), ';')"
    elif pa.types.is_struct(kind):
        text = _joined([_spelled(f"{value}.`{field.name}`", field.type) for field in kind])
    elif pa.types.is_binary(kind):
        text = f"md5({value})"
    elif pa.types.is_floating(kind):
        text = f"CAST(try_cast(floor({value} * 1e9) AS BIGINT) AS STRING)"
    else:
        text = f"CAST({value} AS STRING)"
    return f"coalesce({text}, '?')"


def _joined(texts: Sequence[str]) -> str:
    return f"concat_ws('|', {', '.join(texts)})"
