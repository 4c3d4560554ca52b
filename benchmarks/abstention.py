"""When `no_answer` is given, and how often an extractive answer is right: python -m benchmarks.abstention"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean

from benchmarks import corpora
from benchmarks.corpora import Question
from benchmarks.support import print_table
from ragward.common.digest import digest
from ragward.guards.faithfulness.claims import split
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from ragward.query.coverage import MOST_PASSAGES, is_plausible
from ragward.query.extractive.answerer import answer as quoted
from ragward.query.inquiry import Inquiry
from ragward.stores.nodes import Node
from ragward.stores.retrieval.retriever import Retriever
from ragward.stores.retrieval.settings import RetrieverSettings
from ragward.stores.terms import stems
from tests.support.retrieval import SCOPE, ListedNodes

SETS = ("squad2", "mtrag-un")
MOST_QUESTIONS = 150

Case = tuple[Question, list[Node]]
Answer = list[tuple[Node, str]]  # what is quoted, and from where


def questions(name: str) -> list[Question]:
    half = [question for question in corpora.questions(name) if question.is_held_out]
    return sorted(half, key=lambda question: digest(question.id))[:MOST_QUESTIONS]


def retrieved(name: str, models: Models, cache: Path) -> list[Case]:
    corpus = corpora.nodes(name, models.embedder)
    stored = corpora.vectors(corpus, models.embedder, cache)
    source = ListedNodes([replace(node, vector=vector) for node, vector in zip(corpus, stored, strict=True)])
    with corpora.indexed(corpus, models.embedder, cache) as index:
        retriever = Retriever(index, models.embedder, lambda: models.reranker, RetrieverSettings())
        return [
            (q, [hit.node for hit in retriever.retrieve(q.text, q.history, SCOPE, source, MOST_PASSAGES)])
            for q in questions(name)
        ]


def by_shared_words(question: Question, nodes: list[Node]) -> Answer:
    """The baseline: if the top node has half the question's words, its two sentences that have most."""
    asked = set(stems(question.text))
    if 2 * len(asked.intersection(stems(nodes[0].searchable_text))) < len(asked):
        return []
    sentences = sorted(split(nodes[0].body.text), key=lambda each: -len(asked.intersection(stems(each.text))))
    return [(nodes[0], sentence.text) for sentence in sentences[:2]]


def by_answerer(models: Models, question: Question, nodes: list[Node]) -> Answer:
    quotes = quoted(models, Inquiry.of(question.text, question.history), nodes)
    return [(each.node, each.node.body.text[each.start : each.end]) for each in quotes]


def is_right(name: str, question: Question, answer: Answer) -> bool:
    """MTRAG's reference answers are free prose, so there the first quote must come from a gold passage."""
    if name == "mtrag-un":
        return bool(answer) and answer[0][0].document_id in question.gold_ids
    return any(phrase.lower() in text.lower() for phrase in question.answers for _, text in answer)


def decisions(cases: Sequence[Case], decide: Callable[[Question, list[Node]], object]) -> tuple[list, list]:
    """What was given for each covered question, and the figures of the decision."""
    started = time.process_time()
    given = [(question, decide(question, nodes)) for question, nodes in cases]
    milliseconds = round(1000 * (time.process_time() - started) / len(cases))
    covered = [(question, answer) for question, answer in given if question.answers]
    answered = mean(float(bool(answer)) for _, answer in covered)
    declined = mean(float(not answer) for question, answer in given if not question.answers)
    return covered, [answered, declined, (answered + declined) / 2, milliseconds]


def results(name: str, models: Models, cases: Sequence[Case]) -> Iterator[list[object]]:
    covered = sum(bool(question.answers) for question, _ in cases)
    label = f"{name} ({covered} + {len(cases) - covered})"
    for method, decide in {
        "shared words": by_shared_words,
        "extractive": partial(by_answerer, models),
    }.items():
        answers, figures = decisions(cases, decide)
        right = mean(float(is_right(name, *pair)) for pair in answers)
        words = mean(sum(len(text.split()) for _, text in answer) for _, answer in answers if answer)
        yield [label, method, *figures, right, round(words)]
    _, figures = decisions(cases, lambda q, nodes: is_plausible(models, Inquiry.of(q.text, q.history), nodes))
    yield [label, "check before an LLM", *figures, "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", nargs="+", choices=SETS, default=SETS)
    corpora.add_cache_option(parser)
    options = parser.parse_args()
    models = Models(ModelSettings())
    print_table(
        "Abstention and extractive answers, on held-out questions",
        ["set (covered + not)", "method", "answered", "declined", "balanced", "CPU ms", "right", "words"],
        (
            row
            for name in options.set
            for row in results(name, models, retrieved(name, models, options.cache))
        ),
    )


if __name__ == "__main__":
    main()
