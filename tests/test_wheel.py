"""An installed copy has all that a checkout has. The other tests run from the checkout, and would not notice."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    for folder in ("mtls_spark", "conf"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(CHECKOUT / name, tmp_path)
    files = {str(file.relative_to(tmp_path)) for file in (tmp_path / "mtls_spark").rglob("*") if file.is_file()}
    subprocess.run([sys.executable, "setup.py", "--quiet", "bdist_wheel"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next((tmp_path / "dist").iterdir())) as wheel:
        assert files - set(wheel.namelist()) == set()
