"""The seconds and counts of a run's stages."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Progress:
    """Collects what the `run` table reports. `on_stage` hears each stage's name and what it is about to do."""

    on_stage: Callable[[str, str], None] = lambda name, detail: None
    seconds: dict[str, float] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def stage(self, name: str, detail: str = "") -> Iterator[None]:
        """Time a stage. Stages do not nest, so their seconds add up to the run's."""
        self.on_stage(name, detail)
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start
