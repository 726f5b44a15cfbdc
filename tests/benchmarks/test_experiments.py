import json
from datetime import date, timedelta
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from benchmarks import quality
from benchmarks.experiments import __main__ as command
from benchmarks.experiments import baselines, data, product, report, tables
from benchmarks.experiments.intervals import interval
from benchmarks.synthetic import WordEncoder
from mtls_spark.config import Config, load_config
from mtls_spark.evaluation.references import read_references

pytestmark = pytest.mark.slow

FOLDERS = {"haiti_bbc": "quake", "H1N1_bbc": "virus", "H1N1_guardian": "virus"}
PLACES = ("harbour", "school", "market", "airport", "prison", "stadium")


def event(word, day):
    return f"The {word} closed the {PLACES[day]} on {day + 1} March 2010 , {word} officials said ."


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Two invented topics in the layout of the public release, each with a page that repeats its timeline."""
    root = tmp_path_factory.mktemp("release")
    for name, word in FOLDERS.items():
        files = {"timelines/own.txt": "".join(f"2010-03-0{d + 1}\n{event(word, d)}\n{'-' * 32}\n" for d in range(6))}
        for day, place in enumerate(PLACES):
            text = f"{event(word, day)}\nAid for the {word} reached the {place} from {name} .\n"
            for file, content in (("1.htm.txt", text), ("repeat.htm.txt", text), ("empty.htm.txt", "\n")):
                files[f"InputDocs/2010-03-0{day + 1}/{file}"] = content
        files["InputDocs/2010-03-09/page.htm.txt"] = "\n".join(event(word, day) for day in range(5))
        for file, content in files.items():
            (path := root / "Data" / name / file).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
    return root


def run(release, output, *parts):
    return command.main([str(release), "--output", str(output), "--mixtures", "D3", "D8", "--only", *parts])


@pytest.fixture(scope="module")
def output(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiments")
    assert run(release, folder, "baselines", "single") == 0
    return folder


def test_the_release_is_read_without_repeats_and_its_reference_pages_are_set_apart(release):
    topic = data.load_topics(release, ["h1n1"])["h1n1"]
    assert (len(topic.articles), len(topic.reference_pages)) == (12, 2)
    assert topic.reference[date(2010, 3, 1)] == ["The virus closed the harbour on 1 March 2010, virus officials said."]


def test_tokens_are_joined_again():
    tokens = "`` It is n't Haiti 's fault , ''\nshe said -LRB- of $ 5 -RRB- ."
    assert data.untokenize(tokens) == "“It isn't Haiti's fault,” she said (of $5)."


def test_the_reference_is_the_one_nearest_the_average_length():
    timelines = [{date(2010, 1, 1) + timedelta(n): ["x"] for n in range(size)} for size in (7, 12, 15)]
    assert len(data.choose_reference(timelines)) == 12


def test_our_rules_reproduce_the_data_folder(shared):
    root = shared / "data/timeline17"
    listed = json.loads((root / "mixtures.json").read_text())["mixtures"]
    assert {name: list(topics) for name, topics in data.MIXTURES.items()} == listed
    for name, topic in data.load_topics(shared).items():
        timelines = list(read_references([root / "timelines" / name]).values())
        assert data.choose_reference(timelines) == topic.reference
        assert data.reference_pages(topic.crawl(reference_pages=True), timelines) == topic.reference_pages


def test_a_wrong_folder_is_refused(tmp_path, capsys):
    assert run(tmp_path, tmp_path, "baselines") == 2
    assert "InputDocs" in capsys.readouterr().err


def test_topic_shares_add_up_to_the_mixtures_score(output):
    scores = tables.read_scores(output)
    keys = ["part", "system", "mixture", "view", "metric"]
    overall = scores[scores["topic"].isna()].set_index(keys)["f1"].sort_index()
    assert scores.groupby(keys)["share"].sum().to_numpy() == pytest.approx(overall.to_numpy())
    assert overall["baselines", "true topics + ghalandari", "D8", "matched", "date_f1"] == 1


def test_a_second_run_computes_no_timeline_again(release, output, monkeypatch):
    before = tables.read_scores(output)
    monkeypatch.setattr(baselines, "summarize", None)
    assert run(release, output, "baselines") == 0
    pd.testing.assert_frame_equal(tables.read_scores(output), before)


def test_intervals_resample_topics_and_pair_differences():
    # D1 is topic a alone and scores .2. D2 is a and b, which bring .1 and .3 of its .4.
    rows = pd.DataFrame({"mixture": ["D1", "D2", "D2"], "topic": list("aab"), "n_topics": [1, 2, 2]})
    rows["share"] = [0.2, 0.1, 0.3]
    assert interval(rows) == pytest.approx((0.3, 0.2, 0.6))
    assert interval(rows, rows.assign(share=rows["share"] - 0.1 / rows["n_topics"])) == pytest.approx((0.1, 0.1, 0.1))


def test_the_report_sets_published_figures_beside_ours(output, capsys):
    assert report.main([str(output)]) == 0
    printed = capsys.readouterr().out
    assert "| true topics + ghalandari | 2 | 1.5 |" in printed
    assert "(.467) |" in printed


def test_the_ablated_settings_are_all_that_part_the_presets():
    assert load_config(None, product.paper_settings()) == load_config("paper") != Config()


def test_every_part_of_the_product_gives_its_table_or_plot(release, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(quality, "load_encoder", lambda config: WordEncoder())
    monkeypatch.setattr(product, "WEIGHT_VALUES", (1.0,))
    monkeypatch.setattr(product, "paper_settings", lambda: {"events.gamma": 0.05})
    places = ["--output", str(tmp_path), "--vectors", str(tmp_path / "vectors")]
    parts = ["product", "selection", "sweeps", "additions", "blocks"]
    assert command.main([str(release), *places, "--mixtures", "D3", "--only", *parts]) == 0
    assert report.main([str(tmp_path), "--plot", str(tmp_path / "sweeps.svg")]) == 0
    printed = capsys.readouterr().out
    for row in ("paper, with reference pages", "paper without event selection", "events.gamma = 0.05", "paper, blocks"):
        assert f"| {row} | 1 |" in printed
    assert "<svg" in (tmp_path / "sweeps.svg").read_text()
    assert tables.read_scores(tmp_path).query("system == 'paper' and metric == 'date_f1'")["f1"].min() > 0


def test_the_notebook_runs(output, monkeypatch):
    monkeypatch.setenv("MTLS_EXPERIMENTS", str(output))
    folder = Path(__file__).parents[2] / "notebooks"
    notebook = nbformat.read(folder / "experiments.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": str(folder)}}).execute()
    assert "kmeans + ghalandari" in json.dumps([cell.get("outputs") for cell in notebook.cells])
