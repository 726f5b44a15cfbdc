"""What the speed benchmarks share."""

import json
from collections.abc import Mapping, Sequence
from typing import Any


def report(title: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows as one line of JSON, and as a Markdown table."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    print(json.dumps({title: rows}), f"\n{title}\n", sep="\n")
    for cells in [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]:
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
