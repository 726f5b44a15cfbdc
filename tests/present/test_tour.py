import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from mtls_spark.store.reader import open_run

ROOT = Path(__file__).parents[2]
TOUR = ROOT / "notebooks" / "tour.ipynb"


def test_the_tour_is_stored_without_outputs():
    cells = nbformat.read(TOUR, as_version=4).cells
    assert cells and not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_the_tour_goes_from_a_run_to_sql_plots_scores_and_a_page(tmp_path):
    env = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": str(ROOT), "JAVA_HOME": str(tmp_path / "no Java")}
    env.pop("MPLBACKEND", None)
    client = NotebookClient(nbformat.read(TOUR, as_version=4), timeout=600, resources={"metadata": {"path": tmp_path}})
    outputs = [output for cell in client.execute(env=env).cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    [work_dir] = tmp_path.glob("mtls-tour-*")
    run = open_run(str(work_dir / "mtls-spark"))
    assert run.read("timelines").num_rows > 1
    assert run.read("evaluation").num_rows and (work_dir / "timelines.html").is_file()
