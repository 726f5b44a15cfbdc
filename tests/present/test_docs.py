"""The docs' SQL gives the right answers, and the columns, settings, commands and pages that they name exist."""

import json
import re
import shlex
from dataclasses import asdict
from pathlib import Path

import pytest

from mtls_spark.config import Config
from mtls_spark.present import sql
from mtls_spark.store.reader import open_run
from mtls_spark.store.tables import PUBLIC

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SQL_PAGE = (ROOT / "docs" / "sql.md").read_text("utf-8")
VALUES = {"TIMELINE_ID": "f100d0000001", "EVENT_ID": "f100d0000001-0", "ARTICLE_URL": "https://example.org/copy"}
VALUES["FULL_NAME"] = "Ines Varga"
TYPES = {"string": "text", "int64": "int", "double": "float", "date32": "date"}


def queries_in(text):
    """Find fenced SQL, and the queries given to `mtls sql`."""
    fenced = re.findall(r"^ *```sql\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE)
    commands = re.findall(r"""mtls sql (?:--\S+ \S+ |[^\s`"']+ |\\\n *)+("[^"]+"|'[^']+')""", text)
    return fenced + [shlex.split(quoted.replace("\\\n", ""))[0] for quoted in commands]


def filled(query, values=VALUES):
    return re.sub("|".join(values), lambda match: values[match[0]], query)


def recipes():
    sections = SQL_PAGE.partition("\n## Cookbook")[2].partition("\n## ")[0].split("\n### ")[1:]
    return {section.partition("\n")[0]: queries_in(section) for section in sections}


def answer(folder, query):
    with sql.query(open_run(folder), query) as (names, rows):
        return [dict(zip(names, row, strict=True)) for row in rows]


# The recipe that finds a run by its commit records has a test among those of the output folder.
ALL_QUERIES = [
    pytest.param(query, id=f"{page.name}-{number}")
    for page in PAGES
    for number, query in enumerate(queries_in(page.read_text("utf-8")), 1)
    if not re.search(r"commits/|/runs/", query)
]


@pytest.mark.parametrize("query", ALL_QUERIES)
def test_every_query_in_the_docs_runs(mtls, news, query):
    on_views = re.sub(r"(?:read_parquet\()?'[^']*/latest/(\w+)/[^']*'\)?", r"\1", filled(query))
    assert isinstance(json.loads(mtls("sql", news, on_views, "--format", "json")), list)


@pytest.mark.parametrize(
    ("recipe", "column", "expected"),
    [
        (
            "This morning's top stories",
            "text",
            ["Insurers began to count the cost.", "Dockers stopped work on Thursday."],
        ),
        ("What changed", "change", ["reworded", "added", "removed", "new", "merged", "gone"]),
        ("Why this sentence, on this date, in this story", "expression", ["Monday", None, "Wednesday"]),
        ("Each topic with its stories", "story", ["Marlow flood", "Varga election", "Dock strike"]),
        ("A story's chapters", "headline", ["The river rises", "The town dries out"]),
        ("Which outlets covered each chapter", "outlet_rank", [1, 1, 3, 4, 1, 2]),
        ("What a story led to, and what lies near it", "name", ["Dock strike", "Varga election"]),
        ("The stories of a name", "name", ["Varga election"]),
        ("Who reported it first", "source", ["Courier", "Herald", "Post"]),
        ("Why an article is missing", "used_instead", ["https://example.org/f100d0000001-0/0"]),
        ("Is tonight's run healthy", "verdict", ["healthy"]),
        ("A sentence in its context", "reading_on", ["The river broke its banks on Monday."]),
    ],
)
def test_the_cookbook_gives_the_right_answers(news, recipe, column, expected):
    assert [row[column] for row in answer(news, filled(recipes()[recipe][0]))] == expected


def test_last_months_id_leads_to_the_story_that_took_it_in(news):
    [query] = recipes()["One timeline, from last month's id"]
    assert [row["date"].day for row in answer(news, filled(query, {"TIMELINE_ID": "01d000000000"}))] == [4, 6, 20]


@pytest.mark.spark
def test_the_cookbook_gives_the_same_answers_on_spark(spark, news):
    from mtls_spark.engine.arrow import to_arrow
    from mtls_spark.pipeline.views import create_views

    session = spark.newSession()
    session.conf.set("spark.sql.shuffle.partitions", "1")
    create_views(session, news)
    for query in (filled(query) for queries in recipes().values() for query in queries):
        expected = answer(news, query)
        assert expected and to_arrow(session.sql(query)).to_pylist() == expected, query


def test_every_table_and_column_is_described_with_its_type():
    described = {}
    for section in SQL_PAGE.partition("\n## Tables")[2].split("\n### ")[1:]:
        rows = re.findall(r"^\| (`.+?`) \| (\w+) \| \S", section, re.MULTILINE)
        columns = {name: kind for names, kind in rows for name in re.findall(r"`(\w+)`", names)}
        described |= dict.fromkeys(re.findall(r"`(\w+)`", section.partition("\n")[0]), columns)
    described["chronology"] |= described["entries"]
    kinds = {table: {c.name: re.split(r"\W", str(c.type))[0] for c in schema} for table, schema in PUBLIC.items()}
    assert described == {table: {name: TYPES.get(k, k) for name, k in kind.items()} for table, kind in kinds.items()}


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_setting_column_and_benchmark_that_a_page_names_exists(page):
    text = page.read_text("utf-8")
    known = {section: set(values) for section, values in asdict(Config()).items()}
    for table, schema in PUBLIC.items():
        known.setdefault(table, set()).update(schema.names)
    for owner, name in re.findall(r"(?:`|--set )(\w+)\.(\w+)[`= ]", text):
        assert owner not in known or name in {*known[owner], "py", "md", "html", "jsonl"}, f"{owner}.{name}"
    for module in re.findall(r"python -m (benchmarks[\w.]*\w)", text):
        path = ROOT / module.replace(".", "/")
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), module
