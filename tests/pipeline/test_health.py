"""A monitor can tell a bad night from a quiet one."""

import shutil

import pytest

from mtls_spark.pipeline import health
from mtls_spark.store.folder import Night
from tests.commands import article, mtls
from tests.nightly import everything_in, rows, save

WEEK = [40, 44, 38, 41, 39, 0, 0]
DAY = 86400


@pytest.mark.parametrize(
    ("counts", "collapsed"),
    [
        ([40, 44, 38, 2], True),
        ([5000, 40, 44, 38, 30], False),
        ([40, 44, 0], False),
        ([40, 44, 38, 0, 0, 0], True),
        ([3, 2, 4, 3, 0], False),
        ([3, 2, 4, 3, 0, 0, 0, 0], True),
        (WEEK * 2, False),
        ([*WEEK, *WEEK, 0], True),
        ([0, 0, 0, 0, 40, 44, 38, 0], True),
        ([0, 0, 0], False),
    ],
)
def test_a_count_has_collapsed_if_it_stays_low_for_longer_than_ever(counts, collapsed):
    assert bool(health.usual_if_collapsed(counts)) == collapsed


@pytest.mark.parametrize(("after", "stopped"), [(60, False), (DAY, True)])
def test_nothing_new_is_a_stop_once_a_delivery_is_due_and_a_retry_is_none(after, stopped):
    earlier = [Night(day * DAY, day + 1, 30) for day in range(4)]
    nights, alerts = health.judge_night(earlier, Night(3 * DAY + after, 5), None, [])
    assert [alert.partition(":")[0] for alert in alerts] == [health.STOPPED] * stopped and len(nights) == 4 + stopped


def night(folder, name, outlets, *others, code=0):
    crawl = [article(f"{name}-{one}-{n}", source=one) for one, count in outlets.items() for n in range(count)]
    printed = mtls("run", save(folder.parent / f"{name}.jsonl", [*crawl, *others]), "--output", folder).printed
    alerts = rows(folder, "run")[0]["alerts"]
    assert all(alert in printed for alert in alerts)
    assert all(alert in mtls("check", folder, code=3).printed for alert in alerts) and (alerts or mtls("check", folder))
    return [alert.partition(":")[0] for alert in alerts]


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    out = tmp_path_factory.mktemp("health") / "out"
    assert not any(night(out, number, {"Gazette": 20, "Post": 12, "Leaflet": number}) for number in range(3))
    return out


@pytest.fixture
def out(usual, tmp_path):
    return shutil.copytree(usual, tmp_path / "out", symlinks=True)


def test_an_outlet_that_collapses_is_named_until_it_is_back_or_forgotten(out):
    assert night(out, "quiet", {"Gazette": 9, "Post": 6}, "not JSON") == []
    assert night(out, "bad", {"Gazette": 1, "Post": 12}) == ["an outlet has collapsed"]
    mtls("edit", out, "rename", "story-Flood", "Ours")
    assert "Gazette brought 1" in mtls("check", out, code=3).printed
    mtls("forget", out, "--source", "Gazette")
    assert "Gazette" not in everything_in(out) and night(out, "next", {"Post": 12}) == []


def test_rejections_that_jump_and_an_input_that_stops(out, monkeypatch):
    broken = [article(n, text=None) for n in range(8)]
    assert night(out, "broken", {"Gazette": 20, "Post": 12}, *broken) == [health.REJECTIONS]
    monkeypatch.setattr(health, "_is_due", lambda nights: True)
    assert night(out, "empty", {}) == [health.STOPPED]
    assert night(out, "back", {"Gazette": 20, "Post": 12}) == []
