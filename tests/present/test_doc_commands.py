"""Every `mtls` command that the docs show is run, on a folder made from the sample. Each section starts afresh.

What needs Spark is only parsed here: `mtls doctor` and the jobs for `spark-submit`. tests/deploy and tests/cluster run
those. Two commands are made lighter: `pack` leaves the dependencies out, and the multilingual preset keeps the default
model, which saves a large download.
"""

import io
import re
import shlex
import shutil
from pathlib import Path

import pytest

from mtls_spark import sample
from mtls_spark.cli.main import main, make_parser
from mtls_spark.config.encoder import EncoderConfig
from mtls_spark.store.reader import open_run
from tests.nightly import SAMPLE, save

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PAGES = {
    page.name: page.read_text("utf-8").replace("\\\n", " ")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
JOBS = {"build_timelines": "run", "check_cluster": "doctor"}

# A command stands on a line of its own, perhaps a crontab's. In a sentence, it is whole if it names `out` or a file.
_SHOWN = re.compile(r"^ *(?:[\d* ]+/\S+/)?mtls (.+)|`mtls (\w+ (?:[^`]* )?(?:out\b|> )[^`]*)`", re.MULTILINE)


def commands_in(text):
    return [shlex.split(line or span, comments=True) for line, span in _SHOWN.findall(text)]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A working folder with a run in `out`, and every file that the docs' commands name."""
    folder = tmp_path_factory.mktemp("desk")
    save(folder / "crawl" / "articles.jsonl", SAMPLE)
    assert main(["run", str(folder / "crawl"), "--output", str(folder / "out")]) == 0
    run = open_run(str(folder / "out"))
    articles = run.read("articles").sort_by("input_id").to_pylist()
    ids = list(dict.fromkeys(row["timeline_id"] for row in articles if row["timeline_id"]))
    values = {"ID": ids[0], "OTHER_ID": ids[1], "https://example.com/2020/story": articles[-1]["url"]}
    values |= {"/data/crawl": "crawl", "/data/timelines": "out"}

    def block(page, language):
        return re.search(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)[1]

    files = {
        "clients.csv": block("reading.md", "csv"),
        "edits.txt": re.sub(r"\w*ID\b", lambda name: values[name[0]], block("editing.md", "text")),
        "query.sql": "FROM timelines",
        "tags.csv": "id,story\n" + "".join(f"{row['input_id']},{row['timeline_id'] or ''}\n" for row in articles),
    }
    for name, text in (files | {path.name: path.read_text("utf-8") for path in sample.reference_paths()}).items():
        (folder / name).write_text(text, "utf-8")
    return folder, values


SECTIONS = [
    pytest.param(commands, id=f"{page}-{section.lstrip('# ').splitlines()[0]}")
    for page, text in PAGES.items()
    for section in text.split("\n## ")
    if (commands := commands_in(section))
]


@pytest.mark.parametrize("commands", SECTIONS)
def test_every_command_that_a_section_shows_succeeds(mtls, desk, commands, tmp_path, monkeypatch):
    folder, values = desk
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "desk", symlinks=True))
    monkeypatch.setattr("mtls_spark.deploy.pack.required_packages", lambda *_: [])
    for words in commands:
        if "<" in words:
            monkeypatch.setattr("sys.stdin", io.StringIO(Path(words[words.index("<") + 1]).read_text("utf-8")))
        end = next((at for at, word in enumerate(words) if word in ("<", ">", ">>")), None)
        arguments = [values.get(word, word) for word in words[:end]]
        if "multilingual" in arguments:
            arguments += ["--set", f"encoder.model={EncoderConfig.model}"]
        if arguments[0] == "doctor":
            make_parser().parse_args(arguments)
        else:
            mtls(*arguments)


def test_every_job_that_is_submitted_has_sound_arguments():
    submitted = re.findall(r"jobs/(\w+)\.py +(\S.*)", "\n".join(PAGES.values()))
    assert {job for job, _ in submitted} == set(JOBS)
    for job, arguments in submitted:
        make_parser().parse_args([JOBS[job], *shlex.split(arguments.rpartition(" -- ")[2])])  # gcloud's own come first


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_option_that_a_sentence_names_exists(page, capsys):
    for command, rest in re.findall(r"`mtls (\w+)([^`]*)`", PAGES[page]):
        with pytest.raises(SystemExit):
            make_parser().parse_args([command, "--help"])
        assert set(re.findall(r"--[\w-]+", rest)) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))
