import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from filelock import FileLock

from ragward.common.errors import PartFailedError
from ragward.stores import free_space
from ragward.stores.database import Database
from ragward.stores.free_space import wipe_free_space

GONE = "zorblatquux"


def write(database, statement, *rows):
    with database.write("test", durable=False) as connection:
        connection.exec_driver_sql(statement, list(rows) or None)


def traces(database):
    """Counted by another process, since closing the file here would drop SQLite's locks."""
    count = f"import sys; print(sum(open(it, 'rb').read().count(b'{GONE}') for it in sys.argv[1:]))"
    files = [database.file, f"{database.file}-wal"]
    return int(subprocess.check_output([sys.executable, "-S", "-c", count, *files]))


def dump(database):
    with database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        return connection.exec_driver_sql("SELECT * FROM notes ORDER BY key").all()


def churned(file, pragma="page_size=4096", secure_delete="ON"):
    """Rows of every size in random order, so that many move between pages before a third are deleted."""
    with closing(sqlite3.connect(file)) as first:
        first.executescript(f"PRAGMA {pragma}; CREATE TABLE notes (key INTEGER PRIMARY KEY, words TEXT)")
    database, chance = Database(file), random.Random(1)
    write(database, "CREATE INDEX by_words ON notes (words)")
    rows = [
        (key, f"{chance.random()} {'kept' if key % 3 else GONE} " * chance.choice([1, 2, 5, 9, 9, 9, 300]))
        for key in chance.sample(range(100_000), 3000)
    ]
    write(database, "INSERT INTO notes VALUES (?, ?)", *rows)
    with database.read() as connection:
        connection.exec_driver_sql(f"PRAGMA secure_delete={secure_delete}")
        connection.exec_driver_sql("DELETE FROM notes WHERE key % 3 = 0")
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    assert traces(database), "secure_delete left nothing, so this would test nothing"
    return database


@pytest.mark.parametrize(
    ("pragma", "secure_delete"),
    [
        ("page_size=4096", "ON"),
        ("page_size=512", "OFF"),
        ("page_size=65536", "OFF"),
        ("auto_vacuum=FULL", "ON"),
    ],
)
def test_deleted_rows_leave_no_trace_and_the_rest_are_whole(tmp_path, pragma, secure_delete):
    with closing(churned(tmp_path / "notes.db", pragma, secure_delete)) as database:
        before = dump(database)
        wipe_free_space(database.file)
        assert (traces(database), dump(database)) == (0, before)


def test_a_damaged_file_is_left_as_it_is(tmp_path):
    churned(file := tmp_path / "notes.db").close()
    pages = bytearray(file.read_bytes())
    leaf = next(start for start in range(4096, len(pages), 4096) if pages[start] == 13)
    pages[leaf + 5 : leaf + 7] = bytes(2)  # where its cells begin, which now reads as 65,536
    file.write_bytes(pages)
    with pytest.raises(PartFailedError, match="it is damaged"):
        wipe_free_space(file)
    assert file.read_bytes() == pages


def test_wipes_take_turns(tmp_path):
    churned(file := tmp_path / "notes.db").close()
    with ThreadPoolExecutor(1) as pool:
        with FileLock(f"{file}.wipe.lock"):
            second = pool.submit(wipe_free_space, file)
            assert not wait([second], timeout=2).done
        second.result()


def test_writers_go_on_during_a_wipe_and_bring_nothing_back(tmp_path):
    """The wipe waits before each of its two passes."""
    paused = f"""
import pathlib, sys
from {free_space.__name__} import _Pages, _main
wipe = _Pages.wipe
def paused(pages, numbers):
    print(flush=True); input(); wipe(pages, numbers)
_Pages.wipe = paused
_main(pathlib.Path(sys.argv[1]))
"""
    with closing(churned(tmp_path / "notes.db")) as database:
        write(database, "PRAGMA cache_size=100000")
        command, pipe = [sys.executable, "-c", paused, database.file], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as wiping:
            wiping.stdout.readline()
            # The same length, so each page is written again with the unused bytes that it had.
            write(database, "UPDATE notes SET words = upper(words) WHERE key % 2")
            wiping.stdin.write(b"\n")
            wiping.stdout.readline()
            dump(database)  # into the cache, between the checkpoint and the wipe
            wiping.stdin.write(b"\n")
        assert (wiping.returncode, traces(database)) == (0, 0)
        write(database, "UPDATE notes SET words = upper(words)")
        assert traces(database) == 0 and all("KEPT" in words for _, words in dump(database))


def test_a_reader_that_stays_fails_the_wipe_and_changes_nothing(tmp_path):
    hasty = f"import {free_space.__name__} as it, pathlib, sys; it._READERS_SECONDS = 0.1; "
    with closing(churned(tmp_path / "notes.db")) as database, database.read() as reader:
        reader.exec_driver_sql("BEGIN")
        reader.exec_driver_sql("SELECT count(*) FROM notes").all()
        write(database, "DELETE FROM notes WHERE key % 3 = 1")
        before = traces(database)
        command = [sys.executable, "-c", f"{hasty}it._main(pathlib.Path(sys.argv[1]))", database.file]
        assert (subprocess.call(command), traces(database)) == (free_space._STILL_READ, before)


def test_a_failure_names_its_cause(tmp_path):
    with pytest.raises(PartFailedError, match="No such file"):
        wipe_free_space(tmp_path / "missing.db")
