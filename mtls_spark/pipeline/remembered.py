"""What a folder was told, it remembers: the settings in which it differs from the defaults."""

import json
from collections import ChainMap
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from mtls_spark.config import Config, load_config, with_settings
from mtls_spark.store.folder import Commit

# A commit of format 1 or 2 has only the value of each setting. These were its defaults, where today's are others.
_FORMER_DEFAULTS: dict[int, dict[str, Any]] = {
    1: {"stories.preference": 0.45, "stories.window_days": 16},
    2: {"stories.preference": 0.25, "stories.beat_bar": 0.55, "encoder.model": "Xenova/all-MiniLM-L6-v2"},
}


def told(config: Config) -> dict[str, Any]:
    return {name: new for name, (_, new) in differences(Config(), config).items()}


def differences(old: Config, new: Config) -> dict[str, tuple[Any, Any]]:
    before = _flat(asdict(old))
    return {name: (before[name], value) for name, value in _flat(asdict(new)).items() if value != before[name]}


def settings_of(commit: Commit | None) -> Config:
    """Return the defaults with what a run was told, but for any setting that this release no longer has."""
    given = commit.told if commit else {}
    if commit and given is None:
        former = ChainMap(*(own for version, own in _FORMER_DEFAULTS.items() if version >= commit.format_version))
        given = {name: value for name, value in _flat(json.loads(commit.settings)).items() if value != former.get(name)}
    known = _flat(asdict(Config()))
    return with_settings(Config(), {name: value for name, value in (given or {}).items() if name in known})


def settings_for(commit: Commit | None, file: str | None, changes: Iterable[str], reset: bool = False) -> Config:
    """Return a run's settings. A `file` replaces the remembered ones, `reset` drops them, and `changes` come last."""
    return load_config(file, changes) if file is not None or reset else with_settings(settings_of(commit), changes)


def _flat(sections: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {f"{section}.{key}": value for section, values in sections.items() for key, value in values.items()}
