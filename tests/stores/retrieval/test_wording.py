"""Typos, synonyms and codes."""

import pytest

from ragward.stores.retrieval.codes import codes, has_code
from ragward.stores.retrieval.spelling import corrected, corrections
from ragward.stores.retrieval.synonyms import as_in, with_synonyms

PASSAGES = [
    "We recommend how much leave to accrue.",
    "The launch is done. See the repo, or ask Maria in ops.",
]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Mcuh leav to acrue?", "much leave to accrue?"),
        ("what do you reccomend", "what do you recommend"),
        *(
            (same, same)
            for same in ("lunch", "oops", "redo", "i dont", "ask Mariia", "ACRUE", "acrue.gov", "年假")
        ),
    ],
)
def test_only_a_slip_is_corrected(models, typed, meant):
    assert corrected(typed, corrections(typed, PASSAGES, models.embedder.count_tokens)) == meant


def test_synonyms_work_both_ways_on_whole_words():
    groups = [["PTO", "annual leave"], ["IT", "tech support"], ["C++", r"c\plus"]]
    assert with_synonyms("Is it pto?", groups) == "Is it pto? annual leave"
    assert with_synonyms("Annual  leave for laptops", groups) == "Annual  leave for laptops PTO"
    assert as_in(["Call tech support.", r"We use c\plus."], "Does IT use C++?", groups) == (
        r"Does tech support use c\plus?"
    )
    assert as_in(["PTO is annual leave."], "How much PTO?", groups) == "How much PTO?"


@pytest.mark.parametrize("written", ["QRS-7316", "QRS7316", "QRS 7316", "qrs7316", "QRS_7316"])
def test_a_code_is_the_same_however_it_is_divided(written):
    [code] = codes(f"Where is {written}?")
    assert code == ("qrs", "7316")
    assert has_code(f"See {written}.", code)
    assert not has_code(f"See {written}1.", code)


@pytest.mark.parametrize(
    "text", ["in 2024", "for 24h", "a 15-minute break", "the 21st", "at 10am", "Q3", "2FA"]
)
def test_an_amount_is_no_code(text):
    assert codes(text) == []
