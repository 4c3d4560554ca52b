"""A workspace of 0.1.0, whose indexes hold personal data.

0.1.0 made the archive: four documents, one with a card number in its metadata, and version 2 promoted over 1.
"""

import tarfile
from pathlib import Path

import pytest
from sqlalchemy import func, select

from ragward.gateway.maintenance import prepare_to_serve, rescan
from ragward.ingestion import renewal
from ragward.stores import tables
from tests.support.gateway import create_workspace, running_gateway
from tests.support.indexes import files_hold
from tests.support.releases import records
from tests.support.servers import wait_until

ARCHIVE = Path(__file__).parents[1] / "released" / "cases" / "0.1.0-personal-data.tar.gz"
RIGHT, WRONG = "+44 7700 900456", "+44 7700 900789"


@pytest.fixture
def home(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(renewal, "SEARCH_SECONDS", 0.5)
    with tarfile.open(ARCHIVE) as packed:
        packed.extractall(tmp_path, filter="data")
    assert holds_values(cli.home)
    return cli.home


def holds_values(home):
    return any(files_hold(home / "data" / "indexes", word) for word in (b"900456", b"abernath"))


def ranks(gateway, query):
    return [result["document_id"] for result in gateway.search(query)["results"]]


def test_a_gateway_replaces_the_index_while_it_serves_and_no_rollback_undoes_that(home, models, cli):
    with running_gateway(home, models) as gateway:

        def is_done():
            assert ranks(gateway, "quentin abernathy")[0] == "desk"
            assert ranks(gateway, "How do I book a room?")[0] == "lobby"
            return not gateway.workspace.renewal.outdated()

        wait_until(is_done, "the new index")
        assert not holds_values(home)
        assert [(r["outcome"], r["facts"]["index_version"]) for r in records(gateway, "index")][-3:] == [
            ("created", 3),
            ("upgraded", 3),
            ("pruned", 2),
        ]
        assert ranks(gateway, f"lobby {RIGHT}") == ranks(gateway, f"lobby {WRONG}")
        assert "Version 1 is live" in cli("index", "rollback").stdout
        assert is_done() and not holds_values(home)
        with gateway.workspace.database.read() as connection:
            used = tables.vectors.c.text_hash.in_(select(tables.nodes.c.text_hash))
            assert not connection.scalar(select(func.count()).select_from(tables.vectors).where(~used))


def test_a_rollback_as_the_first_command_brings_back_no_old_terms(home, cli):
    cli("index", "rollback")
    assert not files_hold(next((home / "data" / "indexes").glob("v1_*/")), b"900456")
    assert "desk" in cli("search", "abernathy", "--user", "alice").stdout
    assert not holds_values(home)


def test_start_up_replaces_a_small_index_and_raises_a_card_in_metadata(home, models):
    with create_workspace(
        home, models, experiment={"name": "old", "share": 0.5, "index_version": 1}
    ) as opened:
        assert rescan(opened, "operator:test")
        assert opened.documents.raised_nodes("receipt")
        prepare_to_serve(opened)
        assert [version.number for version in opened.renewal.outdated()] == [1, 2]
        opened.renewal.run()
        assert opened.indexer.searchable(opened.indexer.version(1)).count() == 4
    assert not holds_values(home)
