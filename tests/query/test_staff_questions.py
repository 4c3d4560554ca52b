"""A fixed sample, so that the accuracy of quoted answers cannot slip unseen."""

import json
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.questions import judged, listed
from ragward.gateway.workspace import Workspace
from ragward.query.extractive.answerer import answer
from ragward.query.inquiry import Inquiry
from tests.support.gateway import RunningGateway, serving
from tests.support.retrieval import make_node

HERE = Path(__file__).parent
HR = ("hana", "people-team")
FIELD_CASES = list(map(json.loads, (HERE / "field-cases.jsonl").read_text(encoding="utf-8").splitlines()))


def test_most_questions_about_the_demo_are_answered_rightly_and_few_wrongly(cli, tmp_path, models):
    cli("demo", tmp_path / "demo")
    verdicts, answers = {}, {}
    with Workspace(tmp_path / "demo", models=models) as workspace, serving(workspace) as url:
        gateway = RunningGateway(workspace, url)
        for question in listed(HERE / "demo-questions.yaml"):
            reply = gateway.ask(question.text, HR, history=list(question.history))
            answers[question.text] = reply["answer"] if reply["citations"] else ""
            verdicts[question.text] = judged(question, answers[question.text])
    counts = Counter(verdicts.values())
    assert counts["right"] >= 13, verdicts
    assert counts["wrong"] + counts["invented"] <= 2, verdicts
    assert "27 days" not in answers["How long must it be?"]
    assert "Ingrid" in answers["What is her bank account?"]
    assert not any(name in answers["What is her bank account?"] for name in ("Okafor", "Mwangi"))


@pytest.mark.parametrize("case", FIELD_CASES, ids=lambda case: case["question"])
def test_a_field_case_is_quoted_or_declined(models, case):
    nodes = [make_node(str(number), text) for number, text in enumerate(case["contexts"])]
    quotes = answer(models, Inquiry.of(case["question"]), nodes)
    text = " ".join(quote.node.body.text[quote.start : quote.end] for quote in quotes)
    assert case["quoted"] in text if case["quoted"] else not quotes
