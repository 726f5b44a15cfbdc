import csv
import io
import json
from datetime import date

import pytest

from mtls_spark.cli.main import main
from mtls_spark.present.subjects import holds_name
from tests.nightly import rows
from tests.present.folders import publish, tables_of

# Each article has a day in March 2024, a title, its names with their mentions, and a sentence.
ARTICLES = [
    (1, "A new leader", {"Ines Varga": 1}, "Ines Varga won the election on Friday."),
    (5, "A bridge at last", {"Ines Varga": 4, "Tarn": 2}, "Varga opened a bridge on Tuesday."),
    (9, "Varga in Lorvia", {"Winner Inés Varga": 3, "U.K.": 1}, "Winner Inés Varga flew to Lorvia on Saturday."),
    (11, "Varga scores", {"Pal Varga": 6, "Ines Varga": 1}, "Varga scored twice on Monday."),
    (12, "Pie of the week", {"Tarn": 9, "Ines Varga": 1}, "Ines Varga features in our other stories."),
    (13, "Varga Bank fails", {"Varga Bank": 4, "Ines Varga": 3}, "Varga Bank closed its doors on Wednesday."),
    (14, "Measles outbreak spreads", {"UK": 3}, "The U.K. confirmed a measles outbreak on Thursday."),
    (15, "Rain at the fair", {"Otto Renn": 1, "Tarn": 5}, "Otto Renn sold apples on Friday."),
    (16, "Northvale Water Fined", {"Tarn": 1}, "A court in Tarn fined the utility on Saturday."),
    (17, "Pipes burst", {"NW": 1}, "Crews mended twelve pipes on Sunday for NW."),
    (18, "A new chief", {"Northvale Water": 1}, "Northvale Water named a chief on Monday."),
]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    tables = tables_of([("mixed", "Mixed", "", [(day, [text]) for day, _, _, text in ARTICLES])])
    for article, (day, title, names, _) in zip(tables["articles"], ARTICLES, strict=True):
        article |= {"title": title, "timeline_id": None, "source": "The Herald" if day == 5 else "Courier"}
        for name, n in names.items():
            canonical = {"NW": "Northvale Water"}.get(name, name)
            tables["entities"].append(article | {"entity": name, "mentions": n, "canonical": canonical})
    tables["sentences"] = [row | {"place": 0} for row in tables["sentences"]]
    return publish(tmp_path_factory.mktemp("people"), tables)


def entries(mtls, folder, *args):
    return list(csv.DictReader(io.StringIO(mtls("timeline", folder, "--format", "csv", *args))))


def days(mtls, folder, *args):
    return [date.fromisoformat(row["date"]).day for row in entries(mtls, folder, *args)]


@pytest.mark.parametrize("query", ["Ines Varga", "ines varga", "Varga"])
def test_a_name_is_the_person_and_no_namesake_or_sidebar(mtls, people, query):
    assert days(mtls, people, "--about", query) == [1, 5, 9]


@pytest.mark.parametrize("query", ["Northvale Water", "NW"])
def test_a_name_is_found_under_its_other_forms_and_in_a_title_of_capitals(mtls, people, query):
    assert days(mtls, people, "--about", query) == [16, 17, 18]


def test_other_names_and_words_find_their_own_articles(mtls, people):
    assert days(mtls, people, "--about", "Pal Varga") == [11]
    assert days(mtls, people, "--about", "U.K.") == days(mtls, people, "--about", "outbreak of measles") == [14]


@pytest.mark.parametrize(
    ("text", "entities", "found"),
    [
        ("South Lorvia voted.", {"Lorvia": 2, "South Lorvia": 1}, False),
        ("Lorvia's navy sailed.", {"Lorvia": 2, "South Lorvia": 1}, True),
        ("Lorvian ships sailed.", {"Lorvia": 2}, False),
    ],
)
def test_a_name_within_a_longer_one_does_not_count(text, entities, found):
    assert holds_name(["Lorvia"], text, entities) == found


def test_either_end_of_a_persons_name_stands_for_it_but_no_part_of_a_body_does():
    assert holds_name(["Lu Wenda"], "Lu spoke.", {"Lu Wenda": 3})
    assert not holds_name(["Bank of Lorvia"], "Lorvia voted.", {"Bank of Lorvia": 3})
    assert not holds_name(["Air Lorvia"], "Lorvia voted.", {"Air Lorvia": 3, "Lorvia": 1})


def test_dates_and_sources_narrow_it(mtls, people):
    about = ("--about", "Ines Varga")
    assert days(mtls, people, *about, "--from", "2024-03-05") == [5, 9]
    assert days(mtls, people, *about, "--to", "2024-03-05") == [1, 5]
    assert days(mtls, people, *about, "--source", "herald") == [5]
    assert days(mtls, people, *about, "--source", "THE HERALD", "--source", "Courier") == [1, 5, 9]


def test_a_story_is_chosen_afresh_at_any_length(mtls, two_nights):
    story = rows(two_nights, "timelines")[0]["timeline_id"]
    published = [row["text"] for row in rows(two_nights, "entries") if row["timeline_id"] == story]
    whole = entries(mtls, two_nights, "--timeline", story[:6])
    assert len({row["text"] for row in whole} & set(published)) >= len(published) / 2
    for length in (1, 3):
        assert len({row["date"] for row in entries(mtls, two_nights, "--timeline", story, "--dates", length)}) == length


def test_an_english_sentence_must_score_as_high_as_in_a_run(mtls, tmp_path):
    tables = tables_of([("dam", "Dam", "", [(4, ["The dam broke on Monday."]), (6, ["The dam stood old Wednesday."])])])
    for article, sentence, score in zip(tables["articles"], tables["sentences"], (0.9, 0.5), strict=True):
        article |= {"language": "en", "title": "The dam"}
        sentence["report_score"] = score
    assert days(mtls, publish(tmp_path, tables), "--timeline", "dam") == [4]


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_runs_preferred_language_is_printed(mtls, tmp_path, language):
    texts = {"en": "The Marlow dam broke on Monday.", "es": "La presa de Marlow se rompió el lunes."}
    tables = tables_of([("dam", "Dam", "", [(4, list(texts.values()))])])
    for article, code in zip(tables["articles"], texts, strict=True):
        article |= {"language": code, "title": "Marlow"}
    folder = publish(tmp_path, tables, settings={"timelines.language": language})
    assert [row["text"] for row in entries(mtls, folder, "--timeline", "dam")] == [texts[language]]


def test_every_format_has_the_title_and_the_entries(mtls, people, tmp_path):
    command = ("timeline", people, "--about", "ines varga")
    assert mtls(*command).startswith("Ines Varga\n2024-03-01 to 2024-03-09, 3 articles from 2 outlets\n")
    assert mtls(*command, "--format", "markdown").startswith("## Ines Varga\n")
    assert len(json.loads(mtls(*command, "--format", "timelinejs"))["events"]) == 3
    mtls(*command, "--output", tmp_path / "varga.txt")
    assert (tmp_path / "varga.txt").read_text().startswith("2024-03-01\nInes Varga won")


def test_a_run_of_format_1_has_no_entities_and_is_searched_by_words(mtls, format_1):
    story = rows(format_1, "timelines")[0]
    word = story["label"].split()[0]
    found = entries(mtls, format_1, "--about", word)
    assert found and all(word.lower() in row["text"].lower() for row in found)
    assert entries(mtls, format_1, "--timeline", story["timeline_id"])


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "--timeline --about is required"),
        (["--about", "Harvey Weinstein"], "No article in run run-1 is about 'Harvey Weinstein'."),
        (["--about", "Otto Renn"], "in passing in 1 article"),
        (["--about", "Varg"], "Try Ines Varga"),
        (["--about", "?"], "holds no words"),
        (["--about", "Varga", "--from", "2024-02-31"], "'2024-02-31' is not a date"),
        (["--about", "Varga", "--from", "2024-03-02", "--to", "2024-03-01"], "lies after"),
        (["--about", "Varga", "--from", "2025-01-01"], "tell of 2024-03-01 to 2024-03-09"),
        (["--about", "Varga", "--source", "Currier"], "Try Courier."),
        (["--about", "Varga", "--dates", "0"], "at least 1"),
        (["--timeline", "nothing"], "knows no timeline"),
    ],
)
def test_no_good_match_and_a_mistake_say_so(people, args, cause, capsys):
    assert main(["timeline", people, *args]) == 2
    out, err = capsys.readouterr()
    assert cause in err and not out
