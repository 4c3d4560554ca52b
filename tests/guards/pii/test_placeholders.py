import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragward.guards.pii.placeholders import PLACEHOLDER, Counts, PlaceholderMap
from ragward.guards.pii.spans import MarkedText, Span

patient = settings(deadline=None, max_examples=200, derandomize=True, database=None)


def marked(text):
    """`[value]` is a person and `[value|TYPE]` anything else."""
    parts = []
    for index, piece in enumerate(re.split(r"\[(.*?)\]", text)):
        value, _, entity = piece.partition("|")
        parts.append(MarkedText(value, (Span(0, len(value), entity or "PERSON"),) if index % 2 else ()))
    return MarkedText.join("", parts)


def shown(entity):
    return True


def withheld(entity):
    return False


@pytest.fixture
def names():
    return PlaceholderMap()


def test_one_value_has_one_placeholder_however_it_is_written(names):
    question = names.mask_typed(marked("Is [maria lopez] on [4155550132|PHONE_NUMBER]?"))
    passage = names.mask_stored(marked("[Li Na], [Maria Lopez]: [(415) 555-0132|PHONE_NUMBER]"), shown)
    assert question == "Is <PERSON_1> on <PHONE_NUMBER_1>?"
    assert passage == "<PERSON_2>, <PERSON_1>: <PHONE_NUMBER_1>"
    assert names.mask_stored(marked("[Lopez, Maria]"), shown) == "<PERSON_1>"
    assert names.restore("<PERSON_1> and <PERSON_2>") == "Maria Lopez and Li Na"


def test_a_surname_shares_its_full_name_s_placeholder_in_either_order(names):
    assert names.mask_typed(marked("[Lopez]?")) == "<PERSON_1>?"
    assert names.mask_stored(marked("[Ng], [Ada Ng], [Maria Lopez]"), shown) == (
        "<PERSON_2>, <PERSON_2>, <PERSON_1>"
    )
    assert names.restore("<PERSON_1>") == "Maria Lopez"


def test_a_surname_of_two_people_is_neither_s(names):
    masked = names.mask_stored(marked("[Ada Ng], [Bo Ng], [Ng]"), shown)
    assert masked == "<PERSON_1>, <PERSON_2>, <PERSON_3>"


def test_a_given_name_stands_for_a_full_name_only_when_typed(names):
    names.mask_stored(marked("[Ada Ng], [Bo Li]"), shown)
    assert names.mask_typed(marked("[Ada]")) == "<PERSON_1>"
    assert names.mask_stored(marked("[Bo]"), shown) == "<PERSON_3>"


def test_secrets_that_differ_in_case_are_different(names):
    assert names.mask_typed(marked("[aB1|SECRET] [Ab1|SECRET]")) == "<SECRET_1> <SECRET_2>"


def test_a_value_missed_in_one_text_is_masked_there_too(names):
    passage = marked("[Frank] and [Ada Ng]")
    names.learn(passage, shown)
    assert names.mask_typed(marked("be frank: is ada  ng Frank?")) == "be frank: is <PERSON_1> <PERSON_2>?"


def test_a_withheld_value_is_masked_where_it_was_missed_unless_the_reader_may_see_it_there(names):
    names.mask_stored(marked("[Ada Ng]"), withheld)
    assert names.mask_stored(marked("Ada Ng"), withheld) == "<PERSON_1>"
    assert names.show_stored(marked("Ada Ng"), withheld) == "<PERSON_1>"
    assert names.mask_stored(marked("Ada Ng"), shown) == "Ada Ng"
    assert names.mask_typed(marked("Ada Ng")) == "Ada Ng"


def test_the_reader_sees_a_passage_word_for_word(names):
    passage = marked("[Ada Ng] has [536-22-1987|US_SSN]. [NG] is <PERSON_1>.")
    names.mask_stored(passage, lambda entity: entity == "PERSON")
    assert names.show_stored(passage, lambda entity: entity == "PERSON") == (
        "Ada Ng has <US_SSN_1>. NG is <PERSON_1>."
    )
    assert names.counts() == Counts(masked={"PERSON": 1, "US_SSN": 1}, withheld={"US_SSN": 1})


@pytest.mark.parametrize(
    "damaged", ["<PERSON>", "PERSON_1", "<person_1>", "<PERSON_1", "<PERSON 1>", "<PERSON_01>", "<PERSON_2>"]
)
def test_a_damaged_placeholder_is_never_guessed_at(names, damaged):
    names.mask_typed(marked("[Ada Ng]"))
    assert names.restore(damaged) == damaged


def test_text_that_looks_like_a_placeholder_comes_back_as_that_text(names):
    masked = names.mask_stored(marked("<PERSON_1> is not [Ada Ng]"), shown)
    assert masked == "<LITERAL_1> is not <PERSON_1>"
    assert names.restore(masked) == "<PERSON_1> is not Ada Ng"


def test_what_the_model_makes_up_stays_hidden_even_if_it_is_right(names):
    names.mask_stored(marked("[Ada Ng]"), withheld)
    names.mask_stored(marked("[Bo Li] runs Jenkins"), shown)
    answer = names.mask_generated(marked("[Dr <PERSON_2>], [Bo Li], [Jenkins], [Ada Ng] and <[PERSON]_1>"))
    assert names.restore(answer) == "<PERSON_3> Bo Li, Bo Li, Jenkins, <PERSON_4> and <PERSON_1>"


def test_a_long_text_keeps_every_span(names):
    text = marked(" ".join(f"[user{number}@x.org|EMAIL_ADDRESS]" for number in range(1, 351)) + " end")
    masked = names.mask_stored(text, shown)
    assert masked == " ".join(f"<EMAIL_ADDRESS_{number}>" for number in range(1, 351)) + " end"


PEOPLE = ["Ada Ng", "Ng", "Ada", "Bo Ng", "Maria Lopez", "Lopez"]
STRANGERS = dict(zip(PEOPLE, ["Xi Qu", "Qu", "Xi", "Yo Qu", "Zelda Vogt", "Vogt"], strict=True))
mentions = st.lists(st.tuples(st.sampled_from(PEOPLE), st.booleans()), max_size=4)
steps = st.lists(
    st.tuples(st.sampled_from(["typed", "shown", "withheld", "generated"]), mentions), max_size=6
)


def observe(request, disguise, learn_first):
    """All that the LLM and the reader can see of a request."""
    names, texts, seen = PlaceholderMap(), [], []
    for kind, people in request:
        if kind == "withheld":
            people = [(disguise.get(person, person), True) for person, _ in people]
        texts.append((kind, marked("; ".join(f"[{who}]" if found else who for who, found in people))))
    for kind, text in texts if learn_first else []:
        if kind != "generated":
            names.learn(text, withheld if kind == "withheld" else shown)
    for kind, text in texts:
        if kind in ("shown", "withheld"):
            rights = shown if kind == "shown" else withheld
            seen += [names.mask_stored(text, rights), names.show_stored(text, rights)]
        else:
            seen.append(names.mask_typed(text) if kind == "typed" else names.mask_generated(text))
    return seen, [names.restore(text) for text in seen], names.counts()


@patient
@given(steps, st.booleans())
def test_nothing_observable_depends_on_what_the_withheld_values_are(request_steps, learn_first):
    assert observe(request_steps, {}, learn_first) == observe(request_steps, STRANGERS, learn_first)


fragments = st.sampled_from(
    ["<PERSON_1>", "<SECRET_1>", "<LITERAL_1>", "<SECRET_", "1>", "<", ">", " ", "\n"]
)
fillers = st.lists(fragments | st.text("ABC é\u200b\ud800", max_size=3), max_size=3).map("".join)
values = st.text("xyz", min_size=1, max_size=4).map(lambda value: f"[k{value}|SECRET]")
texts = st.lists(fillers | values, max_size=6).map("".join).map(marked)


@patient
@given(st.lists(texts, max_size=3))
def test_restoring_gives_back_exactly_what_was_typed(typed):
    names = PlaceholderMap()
    masked = [names.mask_typed(text) for text in typed]
    assert not any("k" in text for text in masked)
    assert [names.restore(text) for text in masked] == [text.text for text in typed]


@patient
@given(texts, st.lists(fragments, max_size=5).map("".join))
def test_no_answer_brings_a_withheld_value_back(passage, answer):
    names = PlaceholderMap()
    masked = names.mask_stored(passage, withheld)
    assert "k" not in names.restore(masked + answer) + names.show_stored(passage, withheld)
    assert len(PLACEHOLDER.findall(masked)) >= len(passage.spans)
