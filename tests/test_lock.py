"""constraints.txt gives every machine the same versions, from whichever registry it uses."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def test_the_lock_pins_every_dependency_within_its_bounds_and_names_no_host():
    pins = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines()]
    assert all(not pin.url and str(pin.specifier).startswith("==") for pin in pins)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        line for name, lines in project["optional-dependencies"].items() if name != "transformers" for line in lines
    ]
    for wanted in map(Requirement, [*project["dependencies"], *extras]):
        versions = [str(pin.specifier)[2:] for pin in pins if pin.name == canonicalize_name(wanted.name)]
        assert wanted.name == "mtls-spark" or (versions and all(map(wanted.specifier.contains, versions))), wanted
