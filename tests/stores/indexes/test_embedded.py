import os
import subprocess
import sys

import lancedb
import pytest

from ragward.stores.indexes import embedded_view
from ragward.stores.indexes.embedded import EmbeddedIndex
from ragward.stores.indexes.embedded_memory import MemoryTable
from tests.support.indexes import DIMENSIONS, entry, files_hold, ids, key, put, scope, unit


@pytest.mark.parametrize("others", [0, 2500])
def test_purge_leaves_no_byte_of_deleted_terms_or_vectors(tmp_path, others):
    index = EmbeddedIndex(tmp_path / "index", DIMENSIONS)
    put(index, [entry("secret", ["word", "zq7xj9kv"]), *(entry(number) for number in range(others))])
    index.optimize()
    traces = [b"zq7xj9kv", unit("secret").tobytes()]
    index.replace([key("secret")], [])
    index.optimize()
    assert all(files_hold(tmp_path, trace) for trace in traces)
    index.purge()
    assert not any(files_hold(tmp_path, trace) for trace in traces)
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


@pytest.mark.large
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


def cut_in_half(path):
    os.truncate(path, path.stat().st_size // 2)


def zeroed(path):
    path.write_bytes(bytes(path.stat().st_size - 4) + b"LANC")


@pytest.mark.parametrize("damage", [cut_in_half, zeroed, os.unlink])
@pytest.mark.parametrize("files", ["data/*", "_indices/*/*", "_versions/*.manifest"])
def test_damaged_files_are_noticed(tmp_path, files, damage):
    index = EmbeddedIndex(tmp_path, DIMENSIONS)
    put(index, [entry("a"), entry("b")])
    index.optimize()
    index.set_marker(1)
    assert not index.is_damaged()
    for path in (tmp_path / "nodes.lance").glob(files):
        damage(path)
    assert EmbeddedIndex(tmp_path, DIMENSIONS).is_damaged()


def test_a_command_prints_nothing_as_a_small_index_grows(tmp_path, pytestconfig):
    program = f"""
import pathlib
from ragward.gateway.cli import main
main.callback()
from ragward.stores.indexes.embedded import EmbeddedIndex
from tests.support.indexes import DIMENSIONS, entry, put
index = EmbeddedIndex(pathlib.Path({str(tmp_path / "index")!r}), DIMENSIONS)
for numbers in (range(1), range(1, 20)):
    put(index, [entry(number) for number in numbers])
    index.optimize()
"""
    variables = {name: value for name, value in os.environ.items() if name != "LANCEDB_LOG"}
    options = {"cwd": pytestconfig.rootpath, "env": variables, "capture_output": True}
    assert subprocess.run([sys.executable, "-c", program], check=True, **options).stderr == b""


def test_a_copy_in_memory_is_made_after_some_searches_and_ends_with_the_next_write(tmp_path, monkeypatch):
    copies, real = [], MemoryTable.of_rows
    monkeypatch.setattr(MemoryTable, "of_rows", lambda rows: copies.append(len(rows)) or real(rows))
    index, writer = (EmbeddedIndex(tmp_path / "index", DIMENSIONS) for _ in range(2))
    put(writer, [entry("a"), entry("b")])
    for _ in range(embedded_view.searches_before_copy(2)):
        before = index.search_keyword(["word"], scope(), 10)
    assert not copies
    for _ in range(3):
        assert set(ids(index.search_keyword(["word"], scope(), 10))) == set(ids(before))
    assert copies == [2]
    put(writer, [entry("a", readers=["group:few"])])
    assert ids(index.search_keyword(["word"], scope(), 10)) == [key("b")]
