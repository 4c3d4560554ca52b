"""Filtered search on each index: `python -m benchmarks.indexes [--nodes N]... [--backend NAME]...`.

Servers are found or started as in the tests. One that is missing is left out, with the reason.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from benchmarks.support import print_table
from benchmarks.synthetic import DIMENSIONS, READERS, Corpus, Question
from ragward.stores.indexes.base import Hit, Index
from ragward.stores.indexes.settings import IndexSettings
from tests.support.indexes import BACKENDS, ids, index_opener
from tests.support.postgres import fresh_database, postgres_service, require_pgvector
from tests.support.weaviate import weaviate_service

HITS = 100
QUESTIONS = 60


@contextmanager
def empty_index(backend: str) -> Iterator[Index]:
    with ExitStack() as stack:
        folder, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        settings = (
            stack.enter_context(weaviate_service())
            if backend == "weaviate"
            else IndexSettings(backend=backend)
        )
        if backend == "pgvector":
            url = stack.enter_context(fresh_database(stack.enter_context(postgres_service())))
            require_pgvector(url)
        yield stack.enter_context(index_opener(settings, folder, url, DIMENSIONS))()


def timed(
    search: Callable[[Question], list[Hit]], questions: list[Question]
) -> tuple[float, list[list[str]]]:
    """The median milliseconds of a search, and what each found."""
    times, found = [], []
    for question in questions:
        start = time.perf_counter()
        hits = search(question)
        times.append(1000 * (time.perf_counter() - start))
        found.append(ids(hits))
    return statistics.median(times), found


def measure(index: Index, corpus: Corpus, nodes: int, reader: str) -> dict[str, float]:
    scope, questions = READERS[reader], corpus.questions(QUESTIONS, nodes)
    vector_ms, found = timed(lambda question: index.search_vector(question.vector, scope, HITS), questions)
    keyword_ms, _ = timed(lambda question: index.search_keyword(question.terms, scope, HITS), questions)
    recalls = {f"recall@{top}": corpus.recall(found, questions, scope, nodes, top) for top in (10, HITS)}
    return {"vector ms": vector_ms, "keyword ms": keyword_ms, **recalls}


def report(backend: str, corpus: Corpus, sizes: list[int]) -> list[dict]:
    rows, loaded = [], 0
    with empty_index(backend) as index:
        for nodes in sizes:
            start = time.perf_counter()
            corpus.load(index, loaded, nodes)
            rate, loaded = round((nodes - loaded) / (time.perf_counter() - start)), nodes
            for reader in READERS:
                rows.append(
                    {
                        "nodes": f"{nodes:,}",
                        "reader sees": reader,
                        **measure(index, corpus, nodes, reader),
                        "nodes written a second": rate,
                    }
                )
    body = [[f"{cell:.1f}" if name.endswith(" ms") else cell for name, cell in row.items()] for row in rows]
    print_table(f"{backend}: {HITS} hits, median of {QUESTIONS} questions", list(rows[0]), body)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, action="append")
    parser.add_argument("--backend", choices=BACKENDS, action="append")
    options = parser.parse_args()
    sizes = sorted(set(options.nodes or [10_000, 100_000]))
    corpus = Corpus(sizes[-1])
    for backend in options.backend or BACKENDS:
        try:
            report(backend, corpus, sizes)
        except pytest.skip.Exception as reason:
            print(f"{backend} left out: {reason}", file=sys.stderr)


if __name__ == "__main__":
    main()
