"""The settings: their defaults, the presets in conf/, and the checks on both."""

import difflib
import json
import textwrap
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import date
from pathlib import Path
from typing import Any

from mtls_spark.config.declare import allowed, checked
from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.config.entries import SentencesConfig, TimelinesConfig
from mtls_spark.config.input import InputConfig
from mtls_spark.config.method import (
    ClusteringConfig,
    EventsConfig,
    ScopeConfig,
    StoriesConfig,
)
from mtls_spark.config.run import RunConfig
from mtls_spark.config.sources import SourcesConfig
from mtls_spark.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Config:
    """Every setting, by section. Make one with `load_config`."""

    input: InputConfig = field(default_factory=InputConfig)
    sources: SourcesConfig = field(default_factory=SourcesConfig)
    scope: ScopeConfig = field(default_factory=ScopeConfig)
    encoder: EncoderConfig = field(default_factory=EncoderConfig)
    sentences: SentencesConfig = field(default_factory=SentencesConfig)
    clustering: ClusteringConfig = field(default_factory=ClusteringConfig)
    events: EventsConfig = field(default_factory=EventsConfig)
    stories: StoriesConfig = field(default_factory=StoriesConfig)
    timelines: TimelinesConfig = field(default_factory=TimelinesConfig)
    run: RunConfig = field(default_factory=RunConfig)

    def __post_init__(self) -> None:
        for name, spec in _specs(self).items():
            checked(name, spec, getattr(getattr(self, name.partition(".")[0]), spec.name))
        try:
            if self.scope.as_of and date.fromisoformat(self.scope.as_of).isoformat() != self.scope.as_of:
                raise ValueError
        except ValueError:
            raise UsageError(f"The setting scope.as_of must be YYYY-MM-DD, not {self.scope.as_of!r}.") from None


def load_config(file: str | Path | None = None, settings: Mapping[str, Any] | Iterable[str] = ()) -> Config:
    """Return the defaults, overridden by a TOML file or a preset's name, and then by single settings.

    `settings` is a mapping such as `{"timelines.max_dates": 10}`, or strings such as `"timelines.max_dates=10"`.
    """
    from_file = {} if file is None else _read_file(file)
    single = settings if isinstance(settings, Mapping) else dict(_parse(text, _specs(Config())) for text in settings)
    config = with_settings(with_settings(Config(), from_file), single)
    return config


def with_settings(config: Config, settings: Mapping[str, Any] | Iterable[str]) -> Config:
    """Return a copy of `config` with some settings changed."""
    specs = _specs(config)
    pairs = settings.items() if isinstance(settings, Mapping) else (_parse(text, specs) for text in settings)
    for name, value in pairs:
        if name not in specs:
            near = difflib.get_close_matches(name, specs, n=1)
            hint = f"Did you mean {near[0]}?" if near else "`mtls settings` lists them all."
            raise UsageError(f"There is no setting {name}. {hint}")
        section, _, key = name.partition(".")
        value = checked(name, specs[name], value.isoformat() if isinstance(value, date) else value)
        config = replace(config, **{section: replace(getattr(config, section), **{key: value})})
    return config


def as_toml(config: Config) -> str:
    """Write the settings with the reason for each. With the defaults, this is conf/default.toml."""
    lines = [
        "# Every setting of mtls-spark, as `mtls settings` prints them.",
        "# Your file needs only those you change.",
    ]
    for section in fields(config):
        values = getattr(config, section.name)
        lines += ["", "", f"[{section.name}]  # {values.__doc__}"]
        for spec in fields(values):
            bounded = spec.metadata["choices"] or spec.metadata["low"] is not None or spec.metadata["high"] is not None
            comment = spec.metadata["why"] + (f" Takes {allowed(spec)}." if bounded else "")
            lines += ["", *textwrap.wrap(comment, 110, initial_indent="# ", subsequent_indent="# ")]
            lines.append(f"{spec.name} = {json.dumps(getattr(values, spec.name), ensure_ascii=False)}")
    return "\n".join(lines) + "\n"


def as_json(section: Any) -> str:
    """Spell a Config, or one of its sections, in one fixed way, for digests and the `run` table."""
    return json.dumps(asdict(section), sort_keys=True)


def shaping(config: Config) -> str:
    """Spell all the settings that shape the tables."""
    return json.dumps({name: section for name, section in asdict(config).items() if name != "run"}, sort_keys=True)


def conf_folder() -> Path:
    """Find conf/: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / "conf" if (package / "conf").is_dir() else package.parent / "conf"


def _specs(config: Config) -> dict[str, Any]:
    return {f"{part.name}.{spec.name}": spec for part in fields(config) for spec in fields(getattr(config, part.name))}


def _parse(assignment: str, specs: Mapping[str, Any]) -> tuple[str, Any]:
    name, equals, text = assignment.partition("=")
    name = name.strip()
    if not equals:
        raise UsageError(f"A setting is written SECTION.KEY=VALUE, not {assignment!r}.")
    if name in specs and isinstance(specs[name].default, str):
        return name, text
    try:
        return name, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return name, text


def _read_file(file: str | Path) -> dict[str, Any]:
    path = Path(file)
    presets = {preset.stem: preset for preset in conf_folder().glob("*.toml")}
    if not path.is_file():
        name = str(file).removeprefix("conf/").removesuffix(".toml")
        if name not in presets:
            raise UsageError(
                f"There is no settings file {file}. Give a TOML file, or one of: {', '.join(sorted(presets))}."
            )
        path = presets[name]
    try:
        sections = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, OSError) as error:
        raise UsageError(f"{file} cannot be read as UTF-8 TOML: {error}") from None
    flat: dict[str, Any] = {}
    for section, values in sections.items():
        flat |= {f"{section}.{k}": v for k, v in values.items()} if isinstance(values, dict) else {section: values}
    return flat
