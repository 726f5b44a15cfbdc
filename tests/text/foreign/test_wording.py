"""The wording that keeps a sentence of another language off a timeline."""

import pytest

from mtls_spark.text.foreign.wording import foreign_flaws

# A report, then a sentence that dangles, one that is personal, and one that is a site's own.
SENTENCES = {
    "es": ("Este lunes cayó la presa.", "Sin embargo, cayó.", "La presa nos asusta.", "Este sitio utiliza cookies."),
    "de": ("Erdbeben trafen die Stadt.", "Er ging.", "Das sehen wir anders.", "Alle Rechte vorbehalten."),
    "fr": ("Il a neigé lundi.", "Mais le pont a tenu.", "J'ai vu le pont.", "Tous droits réservés."),
    "it": ("Martedì è caduto il ponte.", "Ma il ponte regge.", "Il ponte è nostro.", "Leggi anche: il ponte."),
    "pt": ("Eleitores votaram hoje.", "Ele saiu.", "A ponte é nossa.", "Leia também: a ponte."),
    "nl": ("Enschede sluit de brug.", "Hij vertrok.", "Wij zagen de brug.", "Lees ook: de brug."),
}


@pytest.mark.parametrize("language", SENTENCES)
def test_each_language_has_its_own_words(language):
    found = [foreign_flaws(sentence, language) for sentence in SENTENCES[language]]
    assert found == [[], ["dangling"], ["personal"], ["boilerplate"]]


def test_a_name_is_not_personal():
    assert foreign_flaws("Cerró la iglesia de Nuestra Señora.", "es") == []


def test_a_language_without_a_table_has_no_flaw_of_wording():
    assert foreign_flaws("Ale my tego nie wiemy.", "pl") == []
