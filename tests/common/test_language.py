import pytest

from ragward.common.language import DETECTABLE, detect_language

FIVE = ("en", "de", "fr", "es", "zh")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Wie viel Urlaub?", "de"),
        ("WARUM WAR FRAU VOGEL KRANKGESCHRIEBEN?", "de"),
        ("Combien de congés ?", "fr"),
        ("¿Cuántos días?", "es"),
        ("年假几天", "zh"),
        ("How much leave?", "en"),
        ("Hoeveel vakantiedagen heb ik?", "nl"),
        ("Quanti giorni di ferie ho?", "it"),
    ],
)
def test_a_short_question_is_detected(text, language):
    assert detect_language(text, FIVE) == language


@pytest.mark.parametrize("text", ["", "hi", "vpn setup", "per diem rates", "4711 / 08-15", "\ud800", "👍"])
def test_an_unsure_text_is_in_a_preferred_language(text):
    assert [detect_language(text), detect_language(text, ["de"])] == ["en", "de"]


def test_every_language_that_can_be_set_can_be_preferred():
    assert {detect_language("", [code]) for code in DETECTABLE} == DETECTABLE
