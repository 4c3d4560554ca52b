import pytest

from benchmarks.indexes import empty_index, measure
from benchmarks.synthetic import READERS, Corpus
from ragward.stores.indexes import weaviate_schema
from tests.support.indexes import BACKENDS

NODES = 70_000  # 60% of them is more than any of the engines scans


@pytest.mark.large
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("backend", BACKENDS)
def test_filtered_recall_holds_where_the_engine_stops_scanning(backend, monkeypatch):
    if backend == "weaviate":
        monkeypatch.setitem(weaviate_schema._GRAPH, "flatSearchCutoff", 40_000)
    with empty_index(backend) as index:
        corpus = Corpus(NODES)
        corpus.load(index, 0, NODES)
        for reader in READERS:
            figures = measure(index, corpus, NODES, reader)
            assert min(figures["recall@10"], figures["recall@100"]) >= 0.95, (reader, figures)
