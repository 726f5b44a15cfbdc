"""Lost, cut and flipped files: what a night, a reader and a repair make of them."""

import shutil
from pathlib import Path

import pytest

from benchmarks.nightly.faults import HARMS, run_trials
from benchmarks.synthetic import WordEncoder
from mtls_spark.errors import Damaged, MtlsError
from mtls_spark.pipeline.check.inspection import inspect_folder
from mtls_spark.pipeline.check.repair import repair
from tests.duck import DuckEngine
from tests.nightly import MARCH, everything_in, files, note, rows, save, tables, take_down, toy_build, toy_night

HISTORY = ("run", "evaluation", "changes")
SECRET = note("vote", 2)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Two nights and a takedown. The second night changes a provisional id, so only history knows the lasting one."""
    place = tmp_path_factory.mktemp("repair")
    toy_night(save(place / "in/1.jsonl", [note("flood", 1), note("vote", 1), SECRET]), place / "out")
    toy_night(save(place / "in/2.jsonl", [note("flood", number) for number in range(2, 20)]), place / "out")
    assert take_down(place / "out", toy_build, urls=[SECRET["url"]]).outcome.run.commit.story_ids
    return place


@pytest.fixture
def out(base, tmp_path):
    return shutil.copytree(base / "out", tmp_path / "out", symlinks=True)


def flip(folder, pattern):
    path = max(folder.glob(pattern))
    content = bytearray(path.read_bytes())
    content[len(content) // 5] ^= 1
    path.write_bytes(content)
    return path


def mend(folder, **options):
    done = repair(inspect_folder(str(folder)), builder=toy_build, encoder=WordEncoder(), engine=DuckEngine(), **options)
    assert not inspect_folder(str(folder)).damage
    return done


def another_night(folder):
    return toy_night(save(folder.parent / "3.jsonl", [note("strike", 1), SECRET]), folder)


def test_seeded_faults_end_in_the_calm_tables_or_a_refusal_by_name(tmp_path):
    endings = run_trials(tmp_path, 2 * len(HARMS), seed=1)
    assert not [ending for _, ending in endings if ending.startswith("FAILED")]
    assert any(ending.startswith("refused") for _, ending in endings)


def test_damaged_records_are_refused_until_their_loss_is_accepted(base, out):
    path = flip(out, "store/*-records/*.parquet")
    before = files(out)
    with pytest.raises(Damaged, match=f"{path} has changed"):
        another_night(out)
    with pytest.raises(MtlsError, match="--accept-loss"):
        mend(out)
    assert before.items() <= files(out).items()
    mend(out, accept_loss=True)
    assert toy_night(base / "in", out).summary["total_used"] == 20 and SECRET["text"] not in everything_in(out)


def test_a_damaged_cache_is_rebuilt_by_the_next_night(out):
    path = flip(out, "texts/*/*.parquet")
    with pytest.raises(Damaged, match="checksum"):
        rows(out, "texts")
    assert another_night(out).rebuilt == [str(path.relative_to(out))]
    assert len(rows(out, "texts")) == 21


@pytest.mark.parametrize(
    "lost", [["commits"], ["commits/000003.json"], ["runs"], ["takedowns"], ["mtls-spark.json"], ["commits", "spares"]]
)
def test_a_loss_is_refused_and_its_repair_keeps_story_ids_and_takedowns(base, out, lost):
    for name in lost:
        shutil.rmtree(out / name) if (out / name).is_dir() else (out / name).unlink()
    before = files(out)
    with pytest.raises(Damaged, match=lost[0]):
        another_night(out)
    assert before.items() <= files(out).items()
    mend(out)
    assert tables(out, skip=HISTORY) == tables(base / "out", skip=HISTORY)
    assert another_night(out).summary["total_used"] == 21 and SECRET["text"] not in everything_in(out)


def test_a_damaged_older_run_is_removed_with_no_new_run(out):
    flip(out, "runs/000002-*/entries/*.parquet")
    assert mend(out).outcome is None
    assert sorted(path.name for path in (out / "commits").iterdir()) == ["000001.json", "000003.json"]


def test_a_folder_of_format_1_is_checked_by_its_pages_and_survives_the_loss_of_its_commit(tmp_path):
    out = shutil.copytree(Path(__file__).parents[2] / "store/format-1", tmp_path / "out")
    assert not inspect_folder(str(out)).damage
    flipped = shutil.copytree(out, tmp_path / "flipped")
    path = flip(flipped, "store/*-records/*.parquet")
    with pytest.raises(Damaged, match=path.name):
        another_night(flipped)

    shutil.rmtree(out / "commits")
    with pytest.raises(Damaged, match=r"000001\.json is missing"):
        another_night(out)
    assert mend(out).outcome.summary["total_records"] == len(MARCH)
