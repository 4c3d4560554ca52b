"""An answer's passages are not embedded a second time, and their vectors spare the reranker."""

from ragward.inference.embedder import LocalEmbedder
from ragward.inference.reranker import Reranker

OTHERS = {
    "plants": "The office plants are watered on two days a week, and their leaves are dusted.",
    "printer": "Leave the printer on. Toner is ordered within three days.",
}


def watch(monkeypatch, owner, method):
    seen, real = [], getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *given: seen.extend(given[-1]) or real(*given))
    return seen


def test_a_quoted_answer_embeds_no_passage_and_reranks_only_the_likely_ones(gateway, monkeypatch):
    gateway.put("plain", "Staff get 27 days of annual leave a year. Maria Lopez keeps the count.")
    gateway.put("table", "| annual leave | days |\n| --- | --- |\n| interns | 10 |")
    for name, text in OTHERS.items():
        gateway.put(name, text)
    embedded, reranked = (
        watch(monkeypatch, LocalEmbedder, "embed_documents"),
        watch(monkeypatch, Reranker, "score"),
    )
    assert "27 days" in gateway.ask("How many days of annual leave do staff get?")["answer"]
    assert embedded == []
    assert any("interns" in text for text in reranked)
    assert not any(other in text for text in reranked for other in OTHERS.values())
