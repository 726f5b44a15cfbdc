import pytest

from tests.folder_machine import run_machine


@pytest.mark.slow
def test_a_folder_stays_as_its_model_says():
    done = run_machine(folders=4, steps=10)
    assert done["run"] and done["forget"] and done["edit"] and done["of those, killed"]
