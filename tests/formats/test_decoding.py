import pytest

from benchmarks.inputs.spellings import json_lines, page, table
from mtls_spark.text.cleaning import clean_text

QUOTED = {"published": "2024-03-05", "title": "Dam", "text": "“The wall’s gone,” the keeper of the Elm dam told Zoë."}


def cleaned(records):
    return [record.reason if record.status else clean_text(record.text) for record in records]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings(read, articles, encoding):
    assert read(json_lines(articles[:2]).decode().encode(encoding)) == read(json_lines(articles[:2]))


@pytest.mark.parametrize("text", ["Café.", "It’s £3.50.", "Müllheim – São Paulo", "Señor Ødegård’s naïve “plan”"])
def test_a_few_accents_are_windows_1252(read, text):
    assert cleaned(read(table([QUOTED | {"text": text}], encoding="cp1252"))) == [text]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "The dam above the town failed on Monday, 新华社 said, and 北京市 sent help."),
        ("shift_jis", "The dam above the town failed on Monday, said 朝日新聞のニュース."),
        ("euc_kr", "The dam above the town failed on Monday, 연합뉴스 said."),
        ("cp1251", "Плотина рухнула в понедельник."),
    ],
)
def test_another_alphabet_is_not_taken_for_windows_1252(read, encoding, text):
    line = json_lines([QUOTED | {"text": text}]).decode().encode(encoding)
    assert cleaned(read(json_lines([QUOTED]) + line)) == [QUOTED["text"], text]


@pytest.mark.parametrize("encoding", ["cp1250", "windows-1250", "iso-8859-2", "cp852"])
def test_the_setting_names_the_encoding_of_what_is_not_utf_8(read, encoding):
    line = json_lines([QUOTED | {"text": "Łódź."}])
    assert cleaned(read(line + line.decode().encode(encoding), encoding=encoding)) == ["Łódź."] * 2


@pytest.mark.parametrize(
    "text", [QUOTED["text"], "Плотина рухнула в понедельник, сказал мэр.", "大坝于周一倒塌，市长说。"]
)
def test_a_stray_byte_does_not_garble_a_line(read, text):
    line = json_lines([QUOTED | {"text": text, "note": "@"}]).replace(b"@", b"\xe9")
    assert cleaned(read(line)) == [text]


def test_tables_that_were_joined_may_differ_in_encoding(read):
    text = "“It’s the café’s wall.”"
    data = table([QUOTED | {"text": text}]) + table([QUOTED | {"text": text}], encoding="cp1252")
    assert cleaned(read(data)) == [text] * 2


@pytest.mark.parametrize(
    ("damage", "ending"),
    [
        (lambda html: html.replace(b"<body>", b"<body><!-- \xe9 -->"), "Zoë."),
        (lambda html: html[: html.index("ë".encode()) + 1], "Zo\ufffd"),
        (lambda html: html.replace("ë".encode(), b"\xeb"), "Zoë."),
        (lambda html: html.replace(b"utf-8", b"iso-8859-1"), "Zoë."),
        (lambda html: html.replace(b'<meta charset="utf-8">', b""), "Zoë."),
        (lambda html: html.decode().replace("utf-8", "latin1").encode("cp1252"), "Zoë."),
        (lambda html: html.decode().encode("utf-16"), "Zoë."),
    ],
)
def test_a_bad_byte_or_a_wrong_label_does_not_garble_a_page(read, damage, ending):
    assert [record.text for record in read(damage(page(QUOTED)))] == [QUOTED["text"].replace("Zoë.", ending)]


LEGACY = {
    "cp1250": "Zapora nad miastem pękła w poniedziałek, a woda zalała główną ulicę. Mieszkańcy spędzili noc w szkole.",
    "iso-8859-2": "Přehrada nad městem se v pondělí protrhla a voda zaplavila náměstí. Lidé přečkali noc ve škole.",
    "mac-roman": "The dam’s keeper, René Oak, said that “the wall’s gone” – and that it’ll cost £3m to mend.",
    "cp866": "Плотина над городом рухнула в понедельник, и вода залила главную улицу. Жители ночевали в школе.",
    "cp1252": "The dam’s owner was fined £3m on Monday, and its keeper £900.",
}


@pytest.mark.parametrize(("encoding", "text"), LEGACY.items())
def test_a_code_page_is_read_in_a_table_and_in_a_page_that_declares_none_or_utf_8(read, encoding, text):
    html = page(QUOTED | {"text": text}).decode().encode(encoding)
    files = [table([QUOTED | {"text": text}], encoding=encoding), html, html.replace(b'<meta charset="utf-8">', b"")]
    assert [cleaned(read(data)) for data in files] == [[text]] * 3


def test_the_setting_holds_for_a_page_unless_it_declares_another_encoding(read):
    html = page(QUOTED | {"text": "The dam at Łódź failed on Monday."}).decode().encode("cp1250")
    assert cleaned(read(html, encoding="cp1250")) == ["The dam at Łódź failed on Monday."]
    assert read(html.replace(b"utf-8", b"windows-1250"), encoding="cp866") == read(html, encoding="cp1250")
