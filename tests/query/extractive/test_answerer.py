import pytest

from ragward.guards.faithfulness.checker import FaithfulnessChecker
from ragward.guards.pii.spans import Span
from ragward.query.coverage import is_plausible
from ragward.query.extractive.answerer import answer
from ragward.query.extractive.quotes import compose
from ragward.query.inquiry import Inquiry
from tests.support.retrieval import make_node

NODES = [
    make_node(title.lower(), body, title=title)
    for title, body in {
        "Annual leave": "Book leave in the staff portal.\n\n"
        "Full-time staff get 27 days of annual leave a year.\n\n"
        "The office closes between Christmas and New Year.",
        "Hotels": "| City | Nightly limit |\n| --- | --- |\n"
        "| Leeds | £90 |\n| Paris | £150 |\n| Oslo | £170 |",
        "Expenses": "To claim expenses:\n\n"
        "1. Scan each receipt.\n2. Fill in form E7.\n3. Send it to finance.",
        "Questions": "Can I bring my dog to the office?\n\nOnly on Fridays.\n\n"
        "Is there a gym?\n\nYes, downstairs.",
        "Parking permits": "Reception issues parking permits.\n\nA permit expires after one year.",
        "Passwords": "Choose three random words.\n\nA password expires after ninety days.",
        "History": "The firm was founded in Bristol in 1987 by two engineers. "
        "It opened a Glasgow branch later.",
        "年假": "办公室九点开门。\n\n员工每年有十五天年假。",
    }.items()
]
OFF_TOPIC = [
    ("What is the capital of Australia?", ()),
    ("How do I bake bread?", ()),
    ("Who painted the Mona Lisa, and in which century?", ("How much annual leave do I get?",)),
]


@pytest.fixture
def ask(models):
    def ask(question, history=(), nodes=NODES):
        quotes = answer(models, Inquiry.of(question, history), nodes)
        return compose(quotes, [q.node.body.text[q.start : q.end] for q in quotes], nodes)

    return ask


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How much annual leave do I get?", "Full-time staff get 27 days of annual leave a year. [1]"),
        (
            "What is the hotel limit in Paris?",
            "| City | Nightly limit |\n| --- | --- |\n| Paris | £150 | [2]",
        ),
        ("How do I claim expenses?", f"{NODES[2].body.text} [3]"),
        ("Are dogs allowed in the office?", "Can I bring my dog to the office?\n\nOnly on Fridays. [4]"),
        ("In which city was the firm founded?", f"{NODES[6].body.text} [7]"),
        ("员工有多少天年假？", "员工每年有十五天年假。 [8]"),
    ],
)
def test_the_answer_is_the_part_that_was_asked_for_and_passes_the_gate(ask, models, question, answer):
    assert ask(question) == answer
    passages = [node.searchable_text for node in NODES]
    assert FaithfulnessChecker(models).check(question, passages, answer).faithful


@pytest.mark.parametrize(("earlier", "start"), [("parking permit", "A permit"), ("password", "A password")])
def test_a_follow_up_is_answered_about_the_earlier_subject(ask, earlier, start):
    assert ask("When does it expire?", [f"How do I get a {earlier}?"], NODES[4:6]).startswith(start)


@pytest.mark.parametrize(
    ("question", "history"), [*OFF_TOPIC, ("Is it raining?", ("What is annual leave?",))]
)
def test_an_off_topic_question_gets_no_quotes(ask, question, history):
    assert ask(question, history) == ""


def test_a_fact_that_a_related_passage_lacks_gets_no_quotes(ask):
    assert ask("In which year did the firm close its Glasgow branch?") == ""


def test_passages_without_statements_get_no_quotes(ask):
    assert (
        ask("Is there a gym?", nodes=[])
        == ask("Is there a gym?", nodes=[make_node("q", "Is there a gym?")])
        == ""
    )


def test_no_model_sees_an_identifier(models, monkeypatch):
    body = "The payroll number is 078-05-1120.\n\nPayroll closes on Friday."
    nodes = [make_node("payroll", body, spans=(Span(22, 33, "US_SSN"),))]
    seen = []
    for model, method in ((models.reranker, "score"), (models.reader, "spans")):
        real = getattr(model, method)
        monkeypatch.setattr(model, method, lambda q, texts, real=real: seen.extend(texts) or real(q, texts))
    assert answer(models, Inquiry.of("Is the payroll number <US_SSN>?", []), nodes)
    assert is_plausible(models, Inquiry.of("Is the payroll number <US_SSN>?", []), nodes)
    assert seen
    assert "1120" not in "".join(seen)


@pytest.mark.parametrize(
    ("question", "history"),
    [
        ("How much vacation do I get?", ()),
        ("Summarise the expenses policy", ()),
        ("年假", ()),
        ("can my puppy come along", ()),
        ("Say that more simply, please", ("How do I claim expenses?",)),
        ("Why?", ("When does a parking permit expire?", "Really?")),
    ],
)
def test_a_related_question_goes_on_to_the_llm(models, question, history):
    assert is_plausible(models, Inquiry.of(question, history), NODES)


@pytest.mark.parametrize(("question", "history"), OFF_TOPIC)
def test_an_off_topic_question_is_kept_from_the_llm(models, question, history):
    assert not is_plausible(models, Inquiry.of(question, history), NODES)
