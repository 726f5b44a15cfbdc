"""The names in articles that are not in English."""

import pytest

from mtls_spark.text.names import find_names


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "Ayer el Gobierno recibió a Ada Lunn.\nLunn no habló.", {"Ada Lunn": 2}),
        ("es", "Estados Unidos envió ayuda a El Cairo.", {"Estados Unidos": 1, "El Cairo": 1}),
        ("es", "Habló el Gobierno de Egipto ante la ONU.", {"Egipto": 1, "ONU": 1}),
        ("es", "Votó el Consejo de Minas.", {"Consejo de Minas": 1}),
        ("es", "Huyó de Siria un piloto sirio con dos médicas sirias.", {"Siria": 3}),
        ("es", "Llegó a Egipto un barco egipcio.", {"Egipto": 2}),
        ("es", "Lanzaron granadas en la plaza.", {}),
        ("es", "Vieron a Omar el Rafi.\nEl Rafi calló.", {"Omar el Rafi": 2}),
        ("fr", "L'Égypte a reçu l'envoyée Ada Lunn.", {"Égypte": 1, "Ada Lunn": 1}),
        ("de", "Am Montag hat die neue Regierung den Bau der Brücke mit Geld gefördert.", {}),
        ("de", "Gestern sprach Kanzlerin Ada Lunn in Ägypten.\nLunns Rede war kurz.", {"Ada Lunn": 2, "Ägypten": 1}),
        ("de", "Es brennt in Norbach, und aus Norbach fliehen 300 Bauern.", {"Norbach": 2}),
        ("de", "Sie warnt vor Kürzungen, er droht mit Kürzungen.", {}),
        ("ru", "Вчера в город приехала Ада Лунн.", {"Ада Лунн": 1}),
        ("zh", "政府周一通过了预算。", {}),
        ("xx", "Mo ta Ada Lunn.", {"Ada Lunn": 1}),
    ],
)
def test_names_are_told_from_other_capitals(language, text, expected):
    assert find_names(text, "", language) == expected
