import subprocess
import sys

import lancedb
import pytest

from ragward.stores.indexes.embedded import EmbeddedIndex
from tests.support.indexes import DIMENSIONS, entry, ids, key, put, scope, unit


def holds(folder, needle):
    return any(needle in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("others", [0, 2500])
def test_purge_leaves_no_byte_of_deleted_terms_or_vectors(tmp_path, others):
    index = EmbeddedIndex(tmp_path / "index", DIMENSIONS)
    put(index, [entry("secret", ["word", "zq7xj9kv"]), *(entry(number) for number in range(others))])
    index.optimize()
    traces = [b"zq7xj9kv", unit("secret").tobytes()]
    index.replace([key("secret")], [])
    index.optimize()
    assert all(holds(tmp_path, trace) for trace in traces)
    index.purge()
    assert not any(holds(tmp_path, trace) for trace in traces)
    assert index.count() == others
    assert len(index.search_keyword(["word"], scope(), 10)) == min(others, 10)


def test_many_small_writes_do_not_pile_up_files(tmp_path):
    index = EmbeddedIndex(tmp_path / "index", DIMENSIONS)
    put(index, [entry(number) for number in range(2000)])
    for number in range(20):
        put(index, [entry(f"new {number}")])
        index.optimize()
    assert index.count() == 2020
    assert len(list((tmp_path / "index" / "nodes.lance" / "data").iterdir())) <= 17
    index.optimize()  # with no write in between, the last few rows are indexed too
    table = lancedb.connect(tmp_path / "index").open_table("nodes")
    assert not any(structure.num_unindexed_rows for structure in table.list_indices())


def test_another_process_s_write_is_seen_at_once(tmp_path, pytestconfig):
    index = EmbeddedIndex(tmp_path / "index", DIMENSIONS)
    put(index, [entry("old", document="d")])
    assert ids(index.search_keyword(["word"], scope(), 10)) == [key("old")]
    program = (
        "import pathlib, sys; from ragward.stores.indexes.embedded import EmbeddedIndex;"
        "from tests.support.indexes import *; index = EmbeddedIndex(pathlib.Path(sys.argv[1]), DIMENSIONS);"
        "put(index, [entry('new', document='d')]); index.purge()"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "index"], check=True, cwd=pytestconfig.rootpath)
    assert ids(index.search_keyword(["word"], scope(), 10)) == [key("new")]
