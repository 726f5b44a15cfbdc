import os
import subprocess
import sys
import tempfile

from mtls_spark.text.compiled import scratch_folder


def test_compiles_where_the_package_and_the_home_cannot_be_written(tmp_path):
    # A file in a folder's place stops root too, which permissions would not.
    (tmp_path / "home").touch()
    (tmp_path / "__pycache__").touch()
    (tmp_path / "probe.py").write_text(
        "from mtls_spark.text.compiled import compiled\nprint(compiled(lambda x: x + 1)(1))"
    )
    env = {k: v for k, v in os.environ.items() if k not in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
    env |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, tmp_path / "probe.py"], env=env, text=True) == "2\n"
    assert list(tmp_path.glob("mtls-spark-*/*/*.nbc"))


def test_another_process_loads_the_machine_code_and_can_still_compile(tmp_path):
    (tmp_path / "probe.py").write_text(
        "import json, sys\n"
        "import numpy as np\n"
        "from mtls_spark.text.compiled import compiled\n"
        "total = compiled(lambda x: (np.ones(3) * x).sum())\n"
        "print([total(json.loads(x)) for x in sys.argv[1:]], total.stats.cache_hits.total())"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}

    def probe(*numbers):
        return subprocess.check_output([sys.executable, tmp_path / "probe.py", *numbers], env=env, text=True)

    assert probe("2") == "[6.0] 0\n"
    assert probe("2", "0.5") == "[6.0, 1.5] 1\n"


def test_no_code_is_loaded_from_a_folder_that_others_can_write(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert scratch_folder() == tmp_path / f"mtls-spark-{os.getuid()}"
    scratch_folder().chmod(0o777)
    assert scratch_folder() is None
