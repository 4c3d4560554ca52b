"""Questions as people type them, through a gateway."""

import json

import pytest

from ragward.common.errors import InvalidInputError
from ragward.common.strict import validate
from ragward.gateway.settings import Settings
from tests.support.gateway import OFFICER, running_gateway

HR = ("hana", "people-team")
PAGES = {
    "Sick leave": "Everyone accrues four hours of sick leave per pay period.",
    "Annual leave": "Staff get 27 days of annual leave. A request must be at least half a day long.",
    "Passwords": "Reset your password on the sign-in page.\n\nA password must have at least 14 characters.",
    "Lunch": "The launch party for the new canteen is in May.",
    "Parts": "| Part | Torque |\n| --- | --- |\n| ZX4471B | 12 Nm |\n"
    "| QRS-7316 | 40 Nm |\n| QRS-7317 | 55 Nm |",
    "Valves": "Valve TK9020 is inspected every March by Maria Lopez.",
    "Counselling": "The Staff Wellbeing Line offers six free counselling sessions.",
}
SYNONYMS = [["PTO", "annual leave"], ["SWL", "Staff Wellbeing Line"]]
PAYROLL = {
    "Tom Okafor": "Tom Okafor's salary is £31,400. Tom Okafor's bank account is with Northgate Bank.",
    "Ingrid Halvorsen": "Ingrid Halvorsen's salary is £52,000.\n\nHer bank account is with Fjord Bank.",
}


@pytest.fixture(scope="module")
def office(tmp_path_factory, models):
    home = tmp_path_factory.mktemp("office") / "home"
    with running_gateway(home, models, retrieval={"synonyms": SYNONYMS}) as gateway:
        for title, text in PAGES.items():
            gateway.put(title, text, title=title)
        for number, (name, text) in enumerate(PAYROLL.items()):
            gateway.put(f"pay-{number}", text, title=name, collection="hr")
        yield gateway


@pytest.mark.parametrize(
    ("conversation", "phrase"),
    [
        ("how mcuh sick leav do i acrue", "four hours"),
        ("how many charcters does a pasword need", "14 characters"),
        ("how much pto do I get", "27 days"),
        ("I am Ann Reid. Who inspects valve TK9020?", "Maria Lopez"),
        ("What does the SWL offer?", "six free"),
        ("What is the torque for QRS7316?", "| QRS-7316 | 40 Nm | [1]"),
        ("What is the torque for qrs-7317?", "| QRS-7317 | 55 Nm | [1]"),
        ("When is TK-9020 inspected?", "every March"),
        ("How do I reset my password? // How long must it be?", "14 characters"),
        ("How do I reset my password? // How much annual leave do I get?", "27 days"),
    ],
)
def test_a_question_finds_its_answer(office, conversation, phrase):
    *history, question = conversation.split(" // ")
    reply = office.ask(question, history=history)
    assert phrase in reply["answer"]
    assert (len(reply["citations"]), reply["notice"]) == (1, None)


@pytest.mark.parametrize("code", ["ZX4472B", "ZX-4471-C", "QRS-7318", "QRS731"])
def test_a_code_that_does_not_exist_is_not_answered_with_its_neighbour(office, code):
    assert office.ask(f"What is the torque for part {code}?")["outcome"] == "no_answer"


@pytest.mark.parametrize(
    ("query", "page"), [("QRS7316", "Parts"), ("TK 9020", "Valves"), ("PTO", "Annual leave")]
)
def test_search_finds_a_code_or_a_synonym_first(office, query, page):
    assert office.search(query)["results"][0]["document_id"] == page


def test_a_follow_up_stays_with_its_person(office):
    reply = office.ask("What is her bank account?", HR, history=["What is Ingrid Halvorsen's salary?"])
    assert "Fjord" in reply["answer"]
    assert "Northgate" not in reply["answer"]
    assert office.ask("What is Maria Lindqvist's salary?", HR)["outcome"] == "no_answer"


def test_two_parts_get_two_answers_or_a_notice(office):
    both = office.ask("How much annual leave do I get, and how many characters must a password have?")
    assert [citation["document_id"] for citation in both["citations"]] == ["Annual leave", "Passwords"]
    assert both["notice"] is None
    half = office.ask("Where is the swimming pool? And how much sick leave do I accrue?")
    assert half["answer"] == f"{PAGES['Sick leave']} [1]"
    assert half["notice"] == "I could not find an answer to the first part of your question."


def test_two_parts_share_one_budget(start_gateway):
    gateway = start_gateway(limits={"budget_documents": 1, "budget_level": "internal"})
    for title in ("Annual leave", "Passwords"):
        gateway.put(title, PAGES[title], title=title)
    reply = gateway.ask("How much annual leave do I get, and how many characters must a password have?")
    assert [citation["document_id"] for citation in reply["citations"]] == ["Annual leave"]


def test_a_typo_is_not_corrected_from_a_hidden_document(start_gateway, llm):
    gateway = start_gateway(llms={"main": llm.settings()})
    for title in ("Sick leave", "Passwords", "Lunch"):
        gateway.put(title, PAGES[title], title=title)

    def seen():
        llm.requests.clear()
        replies = [gateway.search("zanzibaar"), gateway.ask("when is the zanzibaar party")]
        return [reply | {"request_id": ""} for reply in replies], llm.heard

    before = seen()
    gateway.put("deal", "Project zanzibar buys a rival.", readers=["user:boss"])
    assert seen() == before
    assert gateway.search("zanzibaar", "boss")["results"][0]["document_id"] == "deal"


def test_a_question_with_typos_reaches_the_llm_as_it_was_typed(start_gateway, llm):
    gateway = start_gateway(llms={"main": llm.settings()})
    gateway.put("sick", f"{PAGES['Sick leave']} There is no limit to how much you accrue.")
    gateway.ask("how mcuh sick leav do i acrue")
    assert "how mcuh sick leav do i acrue" in llm.prompt


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"retrieval": {"synonyms": [["PTO"]]}}, "retrieval.synonyms.0"),
        ({"retrieval": {"synonyms": [["PTO", " "]]}}, "retrieval.synonyms.0.1"),
        ({"answers": {"rewriter": "small"}}, r"answers.rewriter needs a section \[llms.small\]"),
    ],
)
def test_a_faulty_setting_is_named(settings, error):
    with pytest.raises(InvalidInputError, match=error):
        validate(Settings, settings, "ragward.toml")


@pytest.fixture
def rewriting(start_gateway, llm):
    """The LLM's first reply is the rewrite, and its second the answer."""
    gateway = start_gateway(llms={"main": llm.settings()}, answers={"rewriter": "main"})
    for title in ("Annual leave", "Passwords"):
        gateway.put(title, PAGES[title], title=title)

    def ask(conversation, *replies, user="alice"):
        *history, question = conversation.split(" // ")
        llm.requests.clear()
        llm.reply = lambda body: replies[len(llm.requests) - 1]
        return gateway.ask(question, user, history=history, top_k=1)

    gateway.converse = ask
    return gateway


def test_a_rewrite_is_masked_recorded_and_searched_for(rewriting, llm):
    rewrite = "How many days of annual leave do staff get, as <PERSON_1> mentioned?"
    answer = "Staff get 27 days of annual leave. [1]"
    reply = rewriting.converse(
        "Priya Raman told me about the sign-in page. // And the other?", rewrite, answer
    )
    assert reply["answer"] == answer
    assert "Priya" not in llm.heard
    assert "mentioned" not in llm.prompt
    records = rewriting.ok("GET", f"/v1/audit/{reply['request_id']}", OFFICER)["records"]
    assert [record["kind"] for record in records].count("prompt") == 2
    assert "as <PERSON> mentioned?" in json.dumps(records)
    assert "Priya" not in json.dumps(records)


def test_a_rewrite_vouches_for_nothing(rewriting):
    rewrite, answer = (
        "Must a password have 99 characters?",
        "A password must have at least 99 characters. [1]",
    )
    assert "99" not in rewriting.converse("Tell me about passwords // How long?", rewrite, answer)["answer"]


def test_a_rewrites_intent_is_classified(rewriting, llm):
    reply = rewriting.converse("Who runs finance? // How much?", "What is Tom Okafor's salary?")
    assert (reply["outcome"], reply["intent"], len(llm.requests)) == ("refused", "personal_data", 1)


@pytest.mark.parametrize(
    ("conversation", "calls"),
    [("How much annual leave do I get?", 1), ("Hi // What is Tom Okafor's salary?", 0)],
)
def test_a_first_question_and_a_refused_one_are_not_rewritten(rewriting, llm, conversation, calls):
    rewriting.converse(conversation, "Staff get 27 days of annual leave. [1]")
    assert len(llm.requests) == calls
