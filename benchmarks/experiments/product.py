"""The parts that run the product. Each system is a preset with some settings changed."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from benchmarks.caches import VectorCache
from benchmarks.datasets import as_records
from benchmarks.experiments.data import MIXTURES
from benchmarks.experiments.study import Result, Study, Timelines
from benchmarks.quality import run_product
from mtls_spark.config import Config, as_json, load_config
from mtls_spark.evaluation.references import timelines_from_entries
from mtls_spark.pipeline.reuse.dated import ALL_TIME

WEIGHTS = {"alpha1": "events.alpha", "alpha2": "stories.alpha", "zeta1": "events.zeta", "zeta2": "stories.zeta"}
WEIGHT_VALUES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
WITHOUT: dict[str, dict[str, object]] = {
    "event selection": {"events.select": "all"},
    "timeline selection": {"stories.select": False},
}
STORY_PREFERENCES = (-0.3, -0.5, -1.0, -3.0)
# Steps of the default that have no counterpart in the paper, and so no value in conf/paper.toml to go back to.
SWITCHED_OFF = {"events.join": 2.0, "stories.beat_bar": 0.0}
DENSE = {"clustering.block_size": 20_000, "events.window_days": ALL_TIME, "stories.window_days": 0}
SMALL_MIXTURE = "D3"  # the paper clusters every sentence, and this is the one mixture with under 10,000


@dataclass(frozen=True)
class System:
    name: str
    config: Config
    reference_pages: bool = False
    parameter: str | None = None
    value: float | None = None


def presets(study: Study) -> Iterator[Result]:
    """Table 5's last row: both presets, without and with the reference pages."""
    systems = [
        System(name, config, pages)
        for name, config in (("default", Config()), ("paper", load_config("paper")))
        for pages in (False, True)
    ]
    return _run(study, study.mixtures, systems)


def selection(study: Study) -> Iterator[Result]:
    """Table 6."""
    ablated = [System(f"paper without {step}", load_config("paper", settings)) for step, settings in WITHOUT.items()]
    return _run(study, study.mixtures, [System("paper", load_config("paper")), *ablated])


def preferences(study: Study) -> Iterator[Result]:
    """The value that the paper leaves out, and that sets the number of timelines."""
    fixed = [System(f"preference {p:g}", load_config("paper", {"stories.preference": p})) for p in STORY_PREFERENCES]
    median = System("median preference", load_config("paper", {"stories.median_preference": True}))
    return _run(study, study.mixtures, [median, *fixed])


def sweeps(study: Study) -> Iterator[Result]:
    """Figure 1."""
    systems = [
        System(f"paper, {weight} = {value}", load_config("paper", {name: value}), parameter=weight, value=value)
        for weight, name in WEIGHTS.items()
        for value in WEIGHT_VALUES
    ]
    return _run(study, study.sweep_mixtures, systems)


def additions(study: Study) -> Iterator[Result]:
    """The default with each setting in which it differs from the paper put back, or a step off, one at a time."""
    settings = paper_settings() | SWITCHED_OFF
    changed = [System(f"{k} = {json.dumps(v)}", load_config(None, {k: v})) for k, v in settings.items()]
    return _run(study, study.mixtures, [System("default", Config()), *changed])


def blocks(study: Study) -> Iterator[Result]:
    """Blocks against one dense AP in each stage, on the mixtures that fit in one block."""
    single = [name for name in study.mixtures if len(MIXTURES[name]) == 1]
    for name, file, mixtures in (("default", None, single), ("paper", "paper", {SMALL_MIXTURE} & set(single))):
        systems = [System(f"{name}, dense", load_config(file, DENSE)), System(f"{name}, blocks", load_config(file))]
        yield from _run(study, sorted(mixtures), systems)


def paper_settings() -> dict[str, Any]:
    """The values of conf/paper.toml that are not the default's."""
    default = asdict(Config())
    return {
        f"{section}.{key}": value
        for section, values in asdict(load_config("paper")).items()
        for key, value in values.items()
        if value != default[section][key]
    }


def _run(study: Study, mixtures: Sequence[str], systems: Sequence[System]) -> Iterator[Result]:
    for mixture in mixtures:
        cache = _cache(study.vectors, mixture)
        for system in systems:
            recipe = as_json(system.config), system.reference_pages
            timelines = study.remembered(recipe, mixture, partial(_timelines, study, mixture, system, cache))
            yield Result(system.name, mixture, timelines, system.reference_pages, system.parameter, system.value)


@lru_cache(maxsize=1)
def _cache(vectors: Path, mixture: str) -> VectorCache:
    """The parts share a mixture's cache. It keeps every block in memory, so the next mixture starts a new one."""
    return VectorCache(vectors)


def _timelines(study: Study, mixture: str, system: System, cache: VectorCache) -> Timelines:
    records = as_records(study.crawl(mixture, system.reference_pages))
    tables = run_product(records, system.config, cache)
    return timelines_from_entries(tables["entries"], tables["timelines"])
