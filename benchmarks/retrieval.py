"""Retrieval quality for each retriever and index: python -m benchmarks.retrieval [--index weaviate]"""

import argparse
import time
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks import corpora
from benchmarks.corpora import Question
from benchmarks.support import print_table
from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.settings import PiiSettings
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from ragward.policies.vocabulary import ENTITIES, IDENTIFIER_ENTITIES
from ragward.stores.retrieval.retriever import Retriever
from ragward.stores.retrieval.settings import RetrieverSettings
from ragward.stores.retrieval.source import NodeSource
from tests.support.indexes import BACKENDS
from tests.support.retrieval import SCOPE, ListedNodes, revealing

SETS = ("obliqa", "mtrag-un")
RETRIEVERS = {
    "keyword": RetrieverSettings(mode="keyword"),
    "vector": RetrieverSettings(mode="vector"),
    "hybrid": RetrieverSettings(),
    "reranked": RetrieverSettings(rerank=15),
}
CUT_OFF = 10


def measure(retriever: Retriever, source: NodeSource, questions: Sequence[Question]) -> list[object]:
    """A passage that was cut into several nodes may take several of the ten places, and counts once."""
    recalls, ranks = [], []
    started = time.process_time()
    for question in questions:
        results = retriever.retrieve(question.text, question.history, SCOPE, source, CUT_OFF)
        found = [scored.node.document_id for scored in results]
        recalls.append(len(question.gold_ids.intersection(found)) / len(question.gold_ids))
        ranks.append(next((1 / rank for rank, key in enumerate(found, 1) if key in question.gold_ids), 0))
    milliseconds = round(1000 * (time.process_time() - started) / len(questions))
    margin = 1.96 * np.std(recalls) / np.sqrt(len(recalls))
    return [f"{np.mean(recalls):.3f} ± {margin:.3f}", float(np.mean(ranks)), milliseconds]


def variants(
    retrievers: Sequence[str], questions: list[Question]
) -> Iterator[tuple[str, str, list[Question]]]:
    yield from ((name, "", questions) for name in retrievers)
    if "hybrid" in retrievers and any(question.history for question in questions):
        yield "hybrid", ", last turn only", [replace(question, history=()) for question in questions]
        strangers = np.roll(np.arange(len(questions)), len(questions) // 2)
        mixed = [replace(q, history=questions[n].history) for q, n in zip(questions, strangers, strict=True)]
        yield "hybrid", ", another conversation's history", mixed


def results(name: str, models: Models, options: argparse.Namespace) -> Iterator[list[object]]:
    detector = PiiDetector(models, PiiSettings())
    is_scanned = options.personal_data != "ignored"
    questions = [q for q in corpora.questions(name) if q.gold_ids and q.is_held_out][: options.questions]
    gold = {key for question in questions for key in question.gold_ids}
    documents = {
        key: content
        for key, content in corpora.documents(name)
        if key in gold or zlib.crc32(key.encode()) % options.thin == 0
    }
    contents = (
        corpora.scanned(documents, detector, options.cache) if is_scanned else corpora.unmarked(documents)
    )
    corpus = corpora.nodes(name, models.embedder, contents)
    anonymous: dict[str, str] = {}
    for question in questions if is_scanned else ():
        marked = detector.mark([question.text, *question.history])
        anonymous |= {text.text: text.hiding_all() for text in marked}
    revealed = revealing(ENTITIES - IDENTIFIER_ENTITIES if options.personal_data == "revealed" else ())
    for backend in options.index:
        with corpora.indexed(corpus, models.embedder, options.cache, backend) as index:
            for kind, note, asked in variants(options.retriever, questions):
                retriever = Retriever(
                    index,
                    models.embedder,
                    lambda: models.reranker,
                    RETRIEVERS[kind],
                    lambda text: anonymous.get(text, text),
                    revealed,
                )
                figures = measure(retriever, ListedNodes(corpus), asked)
                yield [name, len(asked), backend, kind + note, *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--index", nargs="+", choices=BACKENDS, default=["embedded"])
    parser.add_argument("--retriever", nargs="+", choices=RETRIEVERS, default=["keyword", "vector", "hybrid"])
    parser.add_argument("--questions", type=int, help="ask only this many of each set")
    parser.add_argument("--thin", type=int, default=1, help="keep one in N of the passages that answer none")
    parser.add_argument(
        "--personal-data",
        choices=["revealed", "withheld", "ignored"],
        default="revealed",
        help="whether the reader may see it; `ignored` indexes it as ordinary words",
    )
    corpora.add_cache_option(parser)
    options = parser.parse_args()
    models = Models(ModelSettings())
    print_table(
        "Retrieval, on the held-out half of the questions",
        ["set", "questions", "index", "retriever", "Recall@10", "MRR@10", "CPU ms in this process"],
        [row for name in options.set for row in results(name, models, options)],
    )


if __name__ == "__main__":
    main()
