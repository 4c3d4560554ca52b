"""A source's links reach its readers, and no model or index."""

import json
import re
import tarfile
from pathlib import Path

import pytest

from ragward.client import Client
from ragward.guards.faithfulness.markup import LinkFilter
from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.placeholders import PlaceholderMap
from ragward.guards.pii.settings import PiiSettings
from ragward.guards.pii.spans import MarkedText, Span
from ragward.guards.pii.targets import Targets
from ragward.ingestion.links import with_links
from ragward.ingestion.marking import mark_contents, unmarked
from ragward.policies.policy import starter_policy
from tests.gateway.test_agents import call_tools
from tests.support.documents import content_of
from tests.support.gateway import OFFICER, running_gateway
from tests.support.indexes import files_hold
from tests.support.llm import FakeLlm

HR = ("hana", "people-team")
FORM = "https://forms.example/d/zq81xv7?usp=sharing"
PAGE = "https://wiki.example/zqpage/expenses"
CLAIM = f"Claim travel expenses with [this form]({FORM}) within 30 days."
QUESTION = "How do I claim travel expenses?"


@pytest.fixture(scope="module")
def served(tmp_path_factory, models):
    """HR may see phone numbers, and only they see names in `hr`. The LLM may not receive `quoted`."""
    rules = (
        "p, role:hr, reveal:*, *, restricted, allow\np, llm:main, receive, collection=quoted, public, deny"
    )
    policy = starter_policy().replace("everyone, reveal:PERSON", "role:hr, reveal:PERSON") + rules
    home = tmp_path_factory.mktemp("links")
    with FakeLlm() as llm, running_gateway(home, models, policy, llms={"main": llm.settings()}) as gateway:
        gateway.llm, gateway.home = llm, home
        text = f"{CLAIM} Rates are at https://wiki.example/zqrates. See [the limits](limits.html) too."
        gateway.put("expenses", text, title="Expenses", url=PAGE, modified="2026-03-04")
        yield gateway


def test_an_llm_gets_placeholders_and_the_reader_the_links(served):
    served.llm.reply = (
        "Claim travel expenses with [this form](<LINK_1>) within 30 days [1]. Rates are at <LINK_2>."
    )
    answer = served.ask(QUESTION)
    assert answer["answer"] == f"{CLAIM[:-1]} [1]. Rates are at https://wiki.example/zqrates. [1]"
    assert "[this form](<LINK_1>)" in served.llm.prompt and ".example" not in served.llm.heard
    [citation] = answer["citations"]
    assert "[the limits](https://wiki.example/zqpage/limits.html)" in citation["text"]
    assert all(quote in citation["text"] for quote in citation["quotes"])
    assert answer["masked"] == {"replaced": {}, "withheld": {}}
    assert ".example" not in str(served.ok("GET", f"/v1/audit/{answer['request_id']}", OFFICER))
    assert files_hold(served.home / "data" / "indexes", b"expens")
    assert not any(files_hold(served.home / "data" / "indexes", it) for it in (b"zq81", b"zqrat", b"zqpag"))


def test_no_local_model_sees_a_target(served, models, monkeypatch):
    seen = []
    for model, name in [
        (models.local_embedder, "embed_documents"),
        (models.reranker, "score"),
        (models.reader, "spans"),
        (models.entailment, "probabilities"),
    ]:
        real = getattr(model, name)
        monkeypatch.setattr(model, name, lambda *it, real=real: seen.append(str(it)) or real(*it))
    text = f"Book a desk on [the booking page]({FORM}). The floor plan is at https://a.example/plan."
    served.put("desks", text, title="Desks", collection="quoted")
    assert served.ask("How do I book a desk?")["answer"].replace(" [1]", "") == text
    assert any("booking page" in it for it in seen) and not any(".example" in it for it in seen)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Use [the form](LINK_1).", "Use [the form](<LINK_1>)."),
        ("Use <LINK_1>.", "Use [this form](<LINK_1>)."),
        ("Use [this form](<LINK_2>).", "Use this form."),
        ("Use [it](<LINK_7>), <LINK_7> or [it](https://made.example/up).", "Use it,  or it."),
        ("Use [it](<LINK_1>?q=<PERSON_1>).", "Use it."),
        ("See <LINK_2>?q=<PERSON_1> or (<LINK_2>).", "See <LINK_2> ?q=<PERSON_1> or (<LINK_2>)."),
        ("See ![a](<LINK_1>) [b](javascript:go())", "See  b"),
    ],
)
def test_a_writer_can_only_use_a_sources_link_as_it_is(written, kept):
    passage = "Use [this form](<LINK_1>), <LINK_2> or [b](javascript:go())."
    assert LinkFilter([passage]).clean(written) == kept


@pytest.mark.parametrize(
    ("target", "for_hr"),
    [
        ("https://a.example/cv/Priya%20Raman.pdf", True),
        ("https://a.example/r?to=https%3A%2F%2Fb.example%2FPriya%2520Raman", True),
        ("https://a.example/people/priyaraman", True),
        ("https://a.example/people/maria-lopez", True),
        ("https://a.example/call?phone=%2B44%207700%20900456", True),
        ("https://a.example/book?cid=UHJpeWEgUmFtYW4gY2FsZW5kYXI", True),
        ("https://a.example/call/447700900123", True),
        ("https://a.example/f?access_token=Zk3v9QpL7mWx2Rt8Yb4N", False),
        ("https://bot:Tr0ub4dor%263@a.example/f", False),
        ("https://a.example/f?ssn=219%2D09%2D9999", False),
    ],
)
def test_a_link_that_holds_a_withheld_value_or_a_secret_is_dropped(served, target, for_hr):
    text = f"Open [the rota]({target}) or {target} first. Priya Raman has the mobile +44 7700 900123."
    served.put("rota", text, url=target, metadata={"source": target}, collection="quoted")
    staff, hr = (served.ok("GET", "/v1/documents/rota", user) for user in ("alice", HR))
    assert staff["text"].startswith("Open the rota or <") and "a.example" not in json.dumps(staff)
    assert (hr["text"] == text, hr["url"] == target, "a.example" in json.dumps(hr)) == (for_hr,) * 3
    assert served.found("rota", filters={"metadata": {"source": target}}) == set()


def test_a_link_holds_no_name_whose_words_its_document_shows():
    def mark(texts):  # a detector that takes a product for a person
        found = ((text, re.search("(?i)github( guide)?", text)) for text in texts)
        return [MarkedText(text, (Span(*it.span(), "PERSON"),) if it else ()) for text, it in found]

    def held(text, *spans):
        targets = Targets(["https://github.example/join", "https://a.example/github-guide"])
        return list(targets.kinds(mark(targets.texts), [MarkedText(text, spans)]).values())

    assert held("GitHub has a guide.") == [set(), set()]
    assert held("There is a guide.") == [{"PERSON"}] * 2
    assert held("GitHub has a guide.", Span(0, 6, "PERSON")) == [{"PERSON"}] * 2


def test_a_link_is_dropped_for_a_value_that_was_found_only_in_another_passage():
    placeholders, passage = (
        PlaceholderMap(),
        with_links("See [the file](https://a.example/mark-green).", None),
    )
    placeholders.learn(MarkedText("Mark Green", (Span(0, 10, "PERSON"),)), lambda kind: False)
    assert placeholders.show_stored(passage, lambda kind: False) == "See the file."
    assert placeholders.show_stored(passage, lambda kind: True) == passage.written()


def test_a_new_scan_keeps_links_and_properties_and_a_subject_search_sees_targets(models):
    detector = PiiDetector(models, PiiSettings())
    page = (
        f"---\nurl: {PAGE}\nexpires: 2030-01-01\nowner: Legal\n---\n{CLAIM} Or [ask](mailto:pr%40a.example)."
    )
    [marked] = mark_contents(detector, [content_of(page, "a.md")])
    assert mark_contents(detector, [unmarked(marked)]) == [marked]
    assert [run for text in marked.texts() for run in text.runs({"EMAIL_ADDRESS"})] == ["mailto:pr@a.example"]


def test_an_answer_drops_the_link_behind_a_withheld_name(served):
    text = "Parking permits are issued by [Tom Okafor](https://a.example/u/8812) on Mondays."
    served.put("parking", text, collection="quoted")
    question = "Who issues parking permits?"
    assert served.ask(question)["answer"] == "Parking permits are issued by <PERSON_1> on Mondays. [1]"
    answer = served.ask(question, HR)
    assert answer["answer"] == f"{text} [1]"
    served.ok("POST", "/v1/feedback", HR, json={"request_id": answer["request_id"], "rating": "down"})
    path = f"/v1/reviews/{answer['request_id']}"
    assert served.ok("GET", path, ("rita", "compliance", "people-team"))["answer"] == f"{text} [1]"
    item = served.ok("GET", path, OFFICER)
    assert item["answer"] == "Parking permits are issued by <PERSON_1> on Mondays. [1]"
    assert "8812" not in str(item)


def test_a_reviewers_edit_keeps_no_link_that_it_copies_from_a_source(served):
    held, own = "https://a.example/lockers/people/priyaraman", "https://a.example/lockers/rules"
    text = f"Lockers are cleared on Fridays. Priya Raman keeps [the list]({held})."
    served.put("lockers", text, url="https://a.example/lockers", collection="quoted")
    request_id = served.ask("When are lockers cleared?")["request_id"]
    served.ok("POST", "/v1/feedback", json={"request_id": request_id, "rating": "down"})
    edit = f"On Fridays [1]. See [the list]({held}), {held}#top, https://a.example/lockers or {own}."
    decision = {"decision": "edited", "answer": edit}
    served.ok("POST", f"/v1/reviews/{request_id}", ("rita", "compliance", "people-team"), json=decision)
    collected = served.ok("GET", f"/v1/answers/{request_id}")
    assert collected["answer"] == f"On Fridays [1]. See the list, <LINK>, <LINK> or {own}."
    assert "priyaraman" not in str(served.ok("GET", f"/v1/audit/{request_id}", OFFICER))


def test_an_auditor_who_may_not_read_confirms_no_word_of_an_address(served):
    text = "[Tom Okafor](https://a.example/cases/falcon-merger) leads it. "
    text += "[Write](mailto:to@a.example?subject=Kestrel)."
    served.put("deal", text, readers=["user:ann"], collection="quoted")

    def finds(words):
        return '"deal"' in json.dumps(
            served.ok("POST", "/v1/compliance/subject-search", OFFICER, json={"person": words})
        )

    assert list(map(finds, ["Tom Okafor", "to@a.example", "falcon merger", "Kestrel"])) == [1, 1, 0, 0]


@pytest.mark.large
def test_every_door_cites_the_address_and_the_date(served):
    from ragward.llamaindex import RagwardRetriever

    served.llm.reply = "Claim travel expenses with <LINK_1> within 30 days. [1]"
    body = {"model": "ragward", "messages": [{"role": "user", "content": QUESTION}]}
    chat = served.ok("POST", "/v1/chat/completions", json=body)["choices"][0]["message"]["content"]
    assert chat.startswith(CLAIM) and chat.endswith(f"(expenses, internal, modified 2026-03-04) <{PAGE}>")
    [asked] = call_tools(served, "alice", ("ask", {"question": QUESTION}))
    with Client(served.url, served.token("alice")) as client:
        cited = client.ask(QUESTION).citations[0].model_dump(mode="json")
        retrieved = RagwardRetriever(client).retrieve(QUESTION)[0].metadata
    for source in (asked.structured_content["citations"][0], cited, retrieved):
        assert (source["url"], source["modified"]) == (PAGE, "2026-03-04")


@pytest.mark.parametrize("keys", [{"url": "javascript:go()"}, {"modified": "03/04/2026"}, {"status": "old"}])
def test_a_bad_property_is_refused_by_name(served, keys):
    with pytest.raises(AssertionError, match=next(iter(keys))):
        served.put("bad", "Text.", **keys)


def test_a_released_workspace_gains_links_and_dates_at_its_next_ingestion(cli, tmp_path):
    """0.1.0 made the archive, by ingesting the folder `docs` that lies in it."""
    with tarfile.open(Path(__file__).parents[1] / "released" / "cases" / "0.1.0-links.tar.gz") as packed:
        packed.extractall(tmp_path, filter="data")
    question = ("ask", "What is the hotel limit, and how do I claim it?", "--user", "alice")
    assert "https://" not in cli(*question).output
    cli("ingest", cli.home / "docs")
    output = cli(*question).output
    assert "120 euros" in output and "90 euros" not in output
    assert "[this form](https://wiki.example/forms/claim)" in output
    assert "(travel-2026.md, internal, modified 2026-01-15) https://wiki.example/travel" in output
