"""The method's tables, as the steps hand them to publishing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from mtls_spark.engine.seam import Frame
from mtls_spark.pipeline.reuse.dated import Dated


@dataclass(frozen=True, eq=False)
class Built(Mapping[str, Frame]):
    """Each table, by its name. The `dated` ones can also be read a few days at a time, and have a column `day`.

    Under one `version`, equal tallies mean equal rows. A tally's label may be a `timeline_id` that its rows hold.
    """

    frames: Mapping[str, Frame]
    dated: Mapping[str, Dated] = field(default_factory=dict)
    version: str = ""

    def __getitem__(self, name: str) -> Frame:
        return self.dated[name].whole() if name in self.dated else self.frames[name]

    def __contains__(self, name: object) -> bool:
        return name in self.frames or name in self.dated

    def __iter__(self) -> Iterator[str]:
        return iter((*self.frames, *self.dated))

    def __len__(self) -> int:
        return len(self.frames) + len(self.dated)
