"""The setting that joins the spellings of one source."""

import re
from dataclasses import dataclass

from mtls_spark.config.declare import setting
from mtls_spark.errors import UsageError

_EXAMPLE = "The Guardian = Guardian | theguardian.com; BBC = BBC News"


@dataclass(frozen=True)
class SourcesConfig:
    """What the outlets are called."""

    spellings: str = setting(
        "",
        f'Spellings that count as one source, in any case, each group under the name to show: "{_EXAMPLE}".'
        " A line break parts groups too.",
    )

    def __post_init__(self) -> None:
        if isinstance(self.spellings, str):  # any other type is refused with the other settings' checks
            self.names()

    def names(self) -> dict[str, str]:
        """Map each listed spelling, trimmed and in lower case, to the name that stands for it."""
        names: dict[str, str] = {}
        for group in filter(str.strip, re.split(r"[;\n]", self.spellings)):
            name, equals, others = map(str.strip, group.partition("="))
            if not (name and equals):
                raise UsageError(f'The setting sources.spellings is written "{_EXAMPLE}", not {group.strip()!r}.')
            for spelling in filter(None, map(str.strip, [name, *others.split("|")])):
                if (first := names.setdefault(spelling.lower(), name)) != name:
                    raise UsageError(f"The setting sources.spellings gives {spelling!r} to {first!r} and to {name!r}.")
        return names
