import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from unittest.mock import AsyncMock

import pytest

from ragward.common.errors import PartFailedError
from ragward.stores.indexes.settings import IndexSettings
from tests.support.indexes import entry, ids, index_opener, key, put, scope, unit
from tests.support.servers import wait_until
from tests.support.weaviate import WeaviateCluster, require_weaviate_program


@pytest.mark.large
@pytest.mark.timeout(1800)
def test_searches_and_writes_outlive_one_node_of_three(tmp_path):
    require_weaviate_program()
    stable = {key(number) for number in range(50)}
    searches, written, finished = [], [], threading.Event()

    def search(index):
        while not finished.wait(0.02):
            assert set(ids(index.search_vector(unit("question"), scope(), 100))) == stable
            assert set(ids(index.search_keyword(["word"], scope(), 100))) == stable
            searches.append(1)

    def write(index):
        while not finished.wait(0.02):
            name = f"new {len(written)}"
            put(
                index,
                [
                    entry(name, label="new", readers=["group:before"]),
                    entry(f"{name} b", label="new", document=name),
                ],
            )
            put(index, [entry(name, label="new")])
            written.append(key(name))

    def holds_every_write(index):
        found = index.search_keyword(["word"], scope(["everyone"], ["new"]), 10_000)
        return set(ids(found)) == set(written)

    with WeaviateCluster(3) as cluster, index_opener(cluster.settings, tmp_path) as opened:
        # The relay hands connections to the nodes in turn, so three of each reach every node.
        indexes = [opened() for _ in range(6)]
        put(indexes[0], [entry(number) for number in range(50)])
        wait_until(
            lambda: all(len(index.search_keyword(["word"], scope(), 100)) == 50 for index in indexes),
            "copies",
        )
        with ThreadPoolExecutor(4) as pool:
            load = [*(pool.submit(search, index) for index in indexes[:3]), pool.submit(write, indexes[3])]

            def progress():
                marks = len(searches) + 60, len(written) + 20
                wait_until(
                    lambda: (
                        any(task.done() for task in load)
                        or (len(searches) > marks[0] and len(written) > marks[1])
                    ),
                    "load",
                )

            try:
                progress()
                cluster.kill(0)
                progress()
            finally:
                finished.set()
            for task in load:
                task.result()
        cluster.start()
        wait_until(
            lambda: all(holds_every_write(opened()) for _ in range(3)), "the node to catch up", seconds=600
        )


@pytest.mark.parametrize(
    ("statuses", "is_answered"), [([500, 500], True), ([500] * 3, False), ([422], False)]
)
def test_a_call_that_a_dying_leader_fails_is_repeated(statuses, is_answered, monkeypatch):
    pytest.importorskip("weaviate")
    import httpx
    from weaviate.exceptions import UnexpectedStatusCodeError

    from ragward.stores.indexes.weaviate_link import WeaviateLink

    link, left = WeaviateLink(IndexSettings(backend="weaviate", url="http://127.0.0.1:1")), list(statuses)
    monkeypatch.setattr(link.client, "connect", AsyncMock())

    async def call():
        if left:
            raise UnexpectedStatusCodeError("Schema", httpx.Response(left.pop(), json={"error": []}))
        return "answer"

    with nullcontext() if is_answered else pytest.raises(PartFailedError, match=f"answered {statuses[0]}"):
        assert link.run(call) == "answer"
    assert not left
