import json
from datetime import date

import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs.dates import score_corpus
from mtls_spark.text.dates import find_dates
from mtls_spark.text.dates.languages import compile_language, language_codes, load_language
from mtls_spark.text.dates.multilingual import find_in_language

FRIDAY = date(2024, 3, 8)
LANGUAGES = sorted(language_codes())
_WIDTH = {"day": 10, "month": 7, "year": 4}


def values(mentions):
    return " ".join(m.value.isoformat()[: _WIDTH[m.precision]] for m in mentions)


def cases(table):
    """Lines of "language: text => values"; a line with no arrow names no date."""
    rows = [line.strip().partition(" => ") for line in table.strip().splitlines()]
    return pytest.mark.parametrize(("language", "text", "expected"), [(a[:2], a[4:], b) for a, _, b in rows])


@cases("""
    es: El puente cayó el 20 de diciembre. => 2023-12-20
    es: El puente abrirá el 20 de diciembre. => 2024-12-20
    es: Cerró el martes 27 de febrero y el 1.º de marzo. => 2024-02-27 2024-03-01
    es: Pararon del 5 al 7 de febrero de 2021. => 2021-02-05 2021-02-07
    es: Cerró el 3 de marzo del año pasado. => 2023-03-03
    es: En 2019, el barco se hundió el 3 de marzo. => 2019 2019-03-03
    es: Cerró en enero y reabrirá en mayo de 2025. => 2024-01 2025-05
    es: El juicio empezará el día 12. => 2024-03-12
    de: Die Brücke stürzte am 20. Dezember ein. => 2023-12-20
    de: Die Brücke soll am 20. Dezember öffnen. => 2024-12-20
    de: Sie war vom 5. bis 7. Jänner 2021 gesperrt. => 2021-01-05 2021-01-07
    de: Sie war vom 28. Dezember bis 3. Januar 2020 gesperrt. => 2019-12-28 2020-01-03
    de: Sie war am Dienstag, den 27. Februar, gesperrt. => 2024-02-27
    de: Sie war am 4.3. und am 03.04.2021 gesperrt. => 2024-03-04 2021-04-03
    fr: Le pont a cédé le 1er février. => 2024-02-01
    fr: Le pont a cédé mardi 27 février. => 2024-02-27
    fr: Le pont rouvrira le 12 avril prochain. => 2024-04-12
    fr: Le pont a cédé le 3 janv. 2020, puis en août 2021. => 2020-01-03 2021-08
    it: Il ponte è crollato l'8 dicembre. => 2023-12-08
    it: Il ponte riaprirà il primo maggio. => 2024-05-01
    it: Il ponte è crollato nel 2018. => 2018
    pt: A ponte caiu em 1º de fevereiro. => 2024-02-01
    pt: A ponte caiu na segunda (4). => 2024-03-04
    pt: A ponte reabre na terça-feira (12). => 2024-03-12
    nl: De brug stortte op 3 maart 2021 in. => 2021-03-03
    nl: De brug gaat op 20 december open. => 2024-12-20
""")
def test_written_dates(language, text, expected):
    assert values(find_dates(text, FRIDAY, language)) == expected


@cases("""
    es: El ministro dimitió el lunes y declarará el martes. => 2024-03-04 2024-03-12
    es: Dimitió el pasado viernes. => 2024-03-01
    es: Dimitió el martes de la semana pasada. => 2024-02-27
    es: Dimitió anteayer, habló ayer por la mañana y se irá mañana. => 2024-03-06 2024-03-07 2024-03-09
    es: Dimitió hoy, viernes. => 2024-03-08
    es: Dimitió hace tres días, como hace dos años. => 2024-03-05 2022
    es: Llegó el 3 de mayo de 2020. Al día siguiente habló. => 2020-05-03 2020-05-04
    de: Der Minister trat am Montagabend zurück. => 2024-03-04
    de: Der Prozess beginnt am Mittwoch. => 2024-03-13
    de: Am Sonntag sind Wahlen. => 2024-03-10
    de: Am Sonntag ist ein Zug in Velby entgleist und umgekippt. => 2024-03-03
    de: Er trat vergangenen Freitag zurück. => 2024-03-01
    de: Er kam gestern Morgen und will morgen gehen. => 2024-03-07 2024-03-09
    de: Er kam vor drei Tagen. => 2024-03-05
    de: Das Werk brannte am Dienstag. Gegen 14.30 Uhr kam Hilfe. => 2024-03-05 2024-03-05
    de: Der Rat tagt am Montag, Beginn 20 Uhr. => 2024-03-11 2024-03-11
    fr: Le ministre a démissionné lundi. => 2024-03-04
    fr: Le procès reprendra lundi. => 2024-03-11
    fr: Il est parti vendredi dernier et il a parlé avant-hier. => 2024-03-01 2024-03-06
    fr: Il a parlé aujourd’hui, comme il y a trois jours. => 2024-03-08 2024-03-05
    it: Il ministro ha parlato martedì sera. => 2024-03-05
    it: Il processo inizierà martedì. => 2024-03-12
    it: Ha parlato ieri, venerdì scorso e tre giorni fa. => 2024-03-07 2024-03-01 2024-03-05
    pt: O ministro renunciou na terça-feira. => 2024-03-05
    pt: O julgamento começará na próxima quarta-feira. => 2024-03-13
    pt: Ele falou ontem e há três dias. => 2024-03-07 2024-03-05
    nl: De minister nam dinsdagavond ontslag. => 2024-03-05
    nl: Het proces begint dinsdag. => 2024-03-12
    nl: Hij sprak vorige week dinsdag, eergisteren en drie dagen geleden. => 2024-02-27 2024-03-06 2024-03-05
""")
def test_relative_dates(language, text, expected):
    assert values(find_dates(text, FRIDAY, language)) == expected


@cases("""
    es: Julio Mayo y Domingo Ruiz abren los lunes por la mañana.
    es: Vive en la calle 3 de Mayo con más de 2000 personas.
    es: Se hundió el viernes anterior a las elecciones.
    es: Se hundió el viernes antes de Navidad.
    es: Un premio al equipo del domingo.
    de: Jeden Montag las August am Morgen die Welt am Sonntag.
    de: Die Stadt ist heute ein Dorf.
    de: Das Schiff sank am Montag vor einer Woche.
    de: Das Schiff sank am letzten Sonntag im Januar. => 2024-01
    de: Im Formular steht der 31. April 2020.
    fr: Le marché ouvre le lundi, selon le Journal du Dimanche.
    fr: Il y a sept ministres sur la planète Mars.
    it: Abita in via 4 Novembre e lavora ogni lunedì.
    pt: Foi a segunda vez, e ele ganhou dez de graça.
    nl: Jan leest elke zondag De Morgen.
""")
def test_lookalikes_and_doubtful_days_give_no_day(language, text, expected):
    assert values(find_dates(text, FRIDAY, language)) == expected


def test_surplus_spaces_keep_the_offsets():
    text = "Sie  war   am  5.  Mai  2020  und   gestern  zu."
    assert [text[m.start : m.end] for m in find_dates(text, FRIDAY, "de")] == ["5.  Mai  2020", "gestern"]


def test_another_language_is_only_a_table():
    swedish = compile_language("sv", {"near_days": {"-1": ["i går"]}, "past": ["*ade"]})
    text = "Bron rasade i går. Den öppnade den 3 maj 2020 och skadades för 3 dagar sedan."
    assert values(find_in_language(text, FRIDAY, swedish)) == "2024-03-07 2020-05-03 2024-03-05"


def test_the_languages_that_are_read():
    def is_read(language):
        return bool(find_dates("2024-03-05", date(2024, 3, 6), language))

    assert all(map(is_read, ["en", "de", "es", "fr", "it", "nl", "pt", "pt-BR"]))
    assert not any(map(is_read, ["hi", "und", "", "../de"]))


@pytest.mark.parametrize("language", LANGUAGES)
@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.sampled_from(["medium", "long", "full"]))
def test_a_date_as_cldr_writes_it_is_read_back(language, day, width):
    assert values(find_dates(f"({format_date(day, width, language)})", FRIDAY, language)) == day.isoformat()


@pytest.mark.parametrize("language", LANGUAGES)
@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.data(), st.sampled_from([date.min, date.max, FRIDAY]))
def test_any_text_gives_ordered_spans(language, data, published):
    odd = ["3", "31.", "0", "2020", "9999", "14.30", "Uhr", "1/2/03", "de", "(4)", "٣", "İ", ",", "\n", "\ud800"]
    words = st.sampled_from(odd) | st.sampled_from(sorted(load_language(language).meanings))
    text, done = " ".join(data.draw(st.lists(words))), 0
    for mention in find_dates(text, published, language):
        assert done <= mention.start < mention.end <= len(text)
        done = mention.end


@pytest.mark.parametrize(("corpus", "language", "floor"), [("krauts_de", "de", 0.8), ("timebank_es", "es", 0.8)])
def test_annotated_corpora(shared, corpus, language, floor):
    lines = (shared / "data" / "dates" / f"{corpus}.jsonl").read_text(encoding="utf-8").splitlines()
    assert score_corpus([json.loads(line) for line in lines], shared / "judge", language)["f1"] >= floor
