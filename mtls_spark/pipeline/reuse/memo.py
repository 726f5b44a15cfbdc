"""Results that are few enough for the driver, each kept for as long as its key stays the same."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import pyarrow as pa

from mtls_spark.engine.cache import Cache

Row = dict[str, Any]
Name = TypeVar("Name")


def recompute(
    cache: Cache,
    memo: tuple[str, str, pa.Schema],
    keys: Mapping[Name, str],
    compute: Callable[[list[Name]], Mapping[Name, Row]],
    still_true: Callable[[Row], bool] = lambda row: True,
) -> dict[Name, Row]:
    """Return a row for each name in `keys`: the last run's, if it has the same `key`, or else that of `compute`.

    `memo` is the name, the version and the columns of the memo. Only tonight's rows are left in it.
    """
    name, version, columns = memo
    rows = {row["key"]: row for row in cache.recall(name, version, columns).to_pylist() if still_true(row)}
    if changed := [own for own, key in keys.items() if key not in rows]:
        computed = compute(changed)
        rows |= {keys[own]: {**computed.get(own, {}), "key": keys[own]} for own in changed}
    table = pa.Table.from_pylist([rows[key] for key in keys.values()], columns)
    cache.remember(name, version, table)
    return dict(zip(keys, table.to_pylist(), strict=True))
