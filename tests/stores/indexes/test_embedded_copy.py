"""The saved copy of a small embedded index."""

import subprocess
import sys

import pytest

from ragward.stores.indexes.embedded import EmbeddedIndex
from ragward.stores.indexes.embedded_copy import COPY_FILE, CopiedIndex
from tests.support.indexes import DIMENSIONS, entry, files_hold, ids, key, put, scope, unit


@pytest.fixture
def folder(tmp_path):
    index = CopiedIndex(tmp_path / "index", DIMENSIONS)
    put(index, [entry("a"), entry("b"), entry("hidden", readers=["group:few"])])
    index.set_marker(7)
    index.optimize()
    assert (tmp_path / "index" / COPY_FILE).exists()
    return tmp_path / "index"


def found(index):
    by_words, by_meaning = (
        index.search_keyword(["word"], scope(), 9),
        index.search_vector(unit("a"), scope(), 9),
    )
    assert set(ids(by_words)) == set(ids(by_meaning))
    return set(ids(by_words))


def test_a_process_that_only_reads_never_loads_lancedb(folder, pytestconfig):
    program = f"""
import pathlib, sys
from ragward.stores.indexes.embedded_copy import CopiedIndex
from tests.support.indexes import *
index = CopiedIndex(pathlib.Path(sys.argv[1]), {DIMENSIONS})
index.check(), index.optimize()
assert (index.is_damaged(), index.marker(), index.count()) == (False, 7, 3)
assert set(ids(index.search_keyword(["word"], scope(), 9))) == {{key("a"), key("b")}}
assert "lancedb" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, folder], check=True, cwd=pytestconfig.rootpath)


def test_a_write_by_a_release_that_knows_no_copy_binds_at_once(folder):
    running = CopiedIndex(folder, DIMENSIONS)
    assert found(running) == {key("a"), key("b")}
    put(EmbeddedIndex(folder, DIMENSIONS), [entry("a", readers=["group:few"]), entry("c")])
    assert found(running) == found(CopiedIndex(folder, DIMENSIONS)) == {key("b"), key("c")}


@pytest.mark.parametrize("kept", [0, 0.5, None])
def test_a_damaged_copy_is_passed_over_and_made_again(folder, kept):
    whole = (folder / COPY_FILE).read_bytes()
    flipped = whole.replace(unit("a").tobytes(), unit("b").tobytes())
    (folder / COPY_FILE).write_bytes(flipped if kept is None else whole[: int(kept * len(whole))])
    index = CopiedIndex(folder, DIMENSIONS)
    assert ids(index.search_vector(unit("b"), scope(), 9))[0] == key("b")
    assert index.search_vector(unit("a"), scope(), 1)[0].score == pytest.approx(1, abs=1e-3)
    index.optimize()
    assert unit("a").tobytes() in (folder / COPY_FILE).read_bytes()


def test_no_flipped_bit_in_the_copy_s_directory_stops_a_search(folder):
    whole = (folder / COPY_FILE).read_bytes()
    first = whole.index(b"PK\1\2")
    for place in range(first, first + 12):
        (folder / COPY_FILE).write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        assert found(CopiedIndex(folder, DIMENSIONS)) == {key("a"), key("b")}


def test_a_copy_does_not_hide_a_damaged_table(folder):
    for path in (folder / "nodes.lance" / "data").iterdir():
        path.write_bytes(bytes(500) + b"LANC")
    assert CopiedIndex(folder, DIMENSIONS).is_damaged()


def test_purge_leaves_no_vector_in_the_copy(folder):
    EmbeddedIndex(folder, DIMENSIONS).replace([key("a")], [])
    assert unit("a").tobytes() in (folder / COPY_FILE).read_bytes()
    CopiedIndex(folder, DIMENSIONS).purge()
    assert not files_hold(folder, unit("a").tobytes())


def test_a_gateway_saves_no_copy_while_writes_keep_coming(folder):
    index = CopiedIndex(folder, DIMENSIONS)
    put(index, [entry("c")])
    index.optimize()
    assert not (folder / COPY_FILE).exists()
    index.optimize()
    assert (folder / COPY_FILE).exists()
