import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs.spellings import table


def texts(records):
    return [record.reason.partition(":")[0] if record.status else record.text for record in records]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("title", ["", "sep=;\r\n", "News, by date\r\nSource;Desk\r\n\r\n", "Date,2024-01-01\r\n"])
def test_delimiters_and_titles(read, articles, delimiter, title):
    assert texts(read(table(articles, delimiter, title=title))) == [article["text"] for article in articles]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blank_rows_repeated_headers_and_positions(read, end):
    lines = ["date,text,note", '2024-03-05,"One.', 'Two."', "", ",,", "date,text,note", "2024-03-06,Three.,,"]
    records = read(end.join(lines))
    assert [(record.text, record.position) for record in records] == [
        (f"One.{end}Two.", "line 2"),
        ("Three.", "line 7"),
    ]


def test_quotes_as_spark_and_as_plain_tsv_write_them(read):
    assert texts(read('date,text\n2024-03-05,"\\"No,\\" he said."\n')) == ['"No," he said.']
    assert texts(read('date\ttext\n2024-03-05\t"No," he said.\n2024-03-06\t"Open\n')) == ['"No," he said.', '"Open']


def test_an_unclosed_quote_does_not_swallow_the_next_row(read):
    records = read('date,text\n2024-03-05,"Open\nstill open\n2024-03-06,"Fine."\n2024-03-07,Too, many\n')
    assert texts(records)[:2] == ["invalid CSV", "Fine."]
    assert records[2].reason == "invalid CSV: 3 fields under a header of 2"


def test_each_bad_row_is_counted(read):
    assert texts(read('date,text\n2024-03-05,"a",b\n2024-03-06,"c",d\n2024-03-07,"e"f\n')) == ["invalid CSV"] * 3


@pytest.mark.parametrize("tail", ['2024-03-06,"Cut\nof', "2024-03-06,Cut of"])
def test_a_cut_off_file_is_named(read, tail):
    assert texts(read("date,text,url\n2024-03-05,Whole.,u\n" + tail)) == ["Whole.", "truncated file"]


def test_a_huge_field_costs_one_row(read):
    data = 'date,text\n2024-03-05,"' + "word " * 300_000 + '"\n2024-03-06,Fine.\n'
    assert texts(read(data, max_record_mb=1)) == ["record too large", "Fine."]
    assert len(read(data)[0].text) == 1_500_000


def test_the_last_row_can_settle_the_date_order(read):
    data = "date;text\n" + "03/04/2024;News.\n" * 5
    assert {record.published.month for record in read(data + "25/04/2024;News.\n")} == {4}
    assert {record.reason for record in read(data)} == {
        "ambiguous date: 03/04/2024; set input.date_order to dmy or mdy"
    }
    assert {record.published.month for record in read(data, date_order="mdy")} == {3}


def test_unknown_columns_are_listed_and_can_be_mapped(read):
    data = "Export\nDatum;Inhalt\n2024-03-05;Neu.\n"
    assert [record.reason for record in read(data)] == ["no text field: set input.text_field to one of Datum, Inhalt"]
    assert texts(read(data, text_field="inhalt", date_field="datum")) == ["Neu."]


@pytest.mark.parametrize(
    "row",
    [
        "https://a.example/1\tnull\tDam fails\t2024-03-05\tThe dam failed.\tarticle\n",
        '2024-03-05,Dam fails,"' + "The dam failed, and the town was cleared. " * 5 + '"\n',
        "17;05.03.2024;The dam failed\n",
    ],
)
def test_a_table_without_a_header_is_told_so(read, row):
    assert texts(read(row * 3, "export.csv")) == ["no header row"]


CELLS = st.text('ab ,;"\n\r\té’\\', max_size=12).map(lambda text: f"News {text}.")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(CELLS, min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(read, cells, delimiter):
    rows = [{"published": "2024-03-05", "text": cell} for cell in cells]
    assert texts(read(table(rows, delimiter))) == cells
