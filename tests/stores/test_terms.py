import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragward.common.language import DETECTABLE
from ragward.stores.terms import LONGEST_WORD, index_terms, stems


def test_stems_come_with_the_pairs_of_adjacent_stems():
    assert index_terms("The Reimbursing of travel") == ("reimburs", "travel", "reimburs_travel")


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("cafe", "CAFÉ"),
        ("café", "cafe\u0301"),
        ("strasse", "Straße"),
        ("istanbul", "İstanbul"),
        ("file 12", "ﬁle １２"),
        ("holiday", "holi\u00adda\u200by"),
        ("employees", "employee’s"),
        ("employees", "employee's"),
        ("10000", "$10,000"),
        ("part time", "part-time"),
        ("كتب", "كَتَبَ"),
    ],
)
def test_spellings_of_one_word_agree(typed, written):
    assert index_terms(typed) == index_terms(written) != ()


def test_a_rule_number_is_one_term():
    assert stems("See Rule 3.1.2(b).") == ["see", "rule", "3.1.2", "b"]


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("年假", "员工每年有十五天年假。"),
        ("猫", "我的猫很小"),
        ("休暇", "有給休暇は二十日です"),
        ("휴가", "연차휴가는 15일입니다"),
        ("ลาป่วย", "พนักงานลาป่วยได้สามสิบวัน"),
        ("VPN", "请使用VPN登录"),
        ("छुट्टी", "वार्षिक छुट्टी नीति"),
    ],
)
def test_a_word_is_found_inside_text_of_any_script(word, text):
    assert set() < set(index_terms(word)) <= set(index_terms(text))


def test_a_text_of_stop_words_can_still_be_searched():
    assert stems("IT") == ["it"]
    assert index_terms(" ?! ") == ()


@settings(deadline=None, max_examples=200, derandomize=True)
@given(st.text(st.characters(), max_size=60), st.sampled_from(["", "x" * 500, "1." * 300]))
def test_every_index_can_store_every_term(text, long_word):
    for term in index_terms(f"{text} {long_word}"):
        assert term.split() == [term]
        assert "\0" not in term
        assert len(term.encode()) <= 4 * (2 * LONGEST_WORD + 1)


@settings(deadline=None, max_examples=200, derandomize=True)
@given(st.text("ab1 .,'_-", max_size=30))
def test_the_fast_path_for_ascii_finds_the_same_words(text):
    assert stems(f"{text} x ж") == [*stems(f"{text} x"), "ж"]


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("de", "Wie viele Häuser?", "das Haus"),
        ("de", "Überstunden", "Ueberstunde"),
        ("fr", "Combien d'employés ?", "l'employé"),
        ("es", "¿Cuántas solicitudes?", "la solicitud"),
        ("it", "dipendenti", "dipendente"),
    ],
)
def test_words_are_stemmed_in_their_own_language(language, one, other):
    assert stems(one, language) == stems(other, language) != stems(one)


def test_every_language_has_a_stemmer_or_does_without():
    assert all(stems("VPN", language) == ["vpn"] for language in DETECTABLE)
