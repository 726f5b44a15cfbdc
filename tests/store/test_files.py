import pytest

from mtls_spark.store.files import LocalFiles


@pytest.fixture(params=["local", pytest.param("hadoop", marks=pytest.mark.spark)])
def files(request):
    if request.param == "local":
        return LocalFiles()
    from mtls_spark.store.hadoop import HadoopFiles

    request.getfixturevalue("spark")
    return HadoopFiles()


def test_a_folder_moves_whole_into_a_parent_that_is_made_for_it(files, tmp_path):
    source, target = tmp_path / "part=1", tmp_path / "new [1]" / "deep" / "one"
    source.mkdir()
    (source / "rows").write_text("x")
    files.move(str(source), str(target))
    assert (target / "rows").read_text() == "x" and not source.exists()
    with pytest.raises(OSError):
        files.move(str(source), str(tmp_path / "other"))
