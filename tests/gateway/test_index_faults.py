"""An index that is damaged or behind the catalog never passes for a whole one."""

import os
import shutil
from contextlib import contextmanager, nullcontext

import pytest

from ragward.common.errors import PartFailedError
from ragward.gateway import doctor
from ragward.gateway.http import app
from tests.support.gateway import PUBLISHER, create_workspace, running_gateway
from tests.support.servers import wait_until
from tests.support.weaviate import WeaviateCluster, require_weaviate_program


@pytest.fixture
def unattended(monkeypatch):
    """Gateways whose background work never runs, so that what comes before a refill can be seen."""
    monkeypatch.setattr(app, "maintenance", lambda workspace: nullcontext())


def statuses(gateway):
    search = gateway.request("POST", "/v1/search", json={"query": "leave"})
    return [search.status_code, *(gateway.http.get(path).status_code for path in ("/readyz", "/servingz"))]


def cut_data_in_half(workspace):
    for path in (workspace.data_dir / "indexes").glob("*/*/data/*"):
        os.truncate(path, path.stat().st_size // 2)


def test_doctor_notices_damaged_files_and_refills_the_index(unattended, gateway, models):
    gateway.put("leave", "Staff get 27 days of leave.")
    assert gateway.found("leave") == {"leave"}
    cut_data_in_half(gateway.workspace)
    with create_workspace(gateway.workspace.home, models) as other:
        assert [doctor._index(other)[0], doctor._index(other)[0]] == ["warning", "ok"]
    assert gateway.found("leave") == {"leave"}


def test_a_gateway_is_not_ready_with_damaged_files_and_refills_them_itself(gateway, caplog):
    indexer = gateway.workspace.indexer
    gateway.put("leave", "Staff get 27 days of leave.")
    assert statuses(gateway) == [200, 200, 200]
    with indexer.exclusive(indexer.live()):
        cut_data_in_half(gateway.workspace)
        assert statuses(gateway)[1:] == [503, 200]
    wait_until(lambda: statuses(gateway) == [200, 200, 200], "the refill")
    assert gateway.found("leave") == {"leave"}
    assert "Refilling it" in caplog.text


def test_a_full_disk_fails_both_probes_and_doctor(gateway, monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=0))
    assert statuses(gateway)[1:] == [503, 503]
    with pytest.raises(PartFailedError, match="disk is full"):
        doctor._database(gateway.workspace)


@pytest.fixture(params=["embedded", pytest.param("weaviate", marks=pytest.mark.large)])
def restartable(request, tmp_path, models, unattended):
    """A gateway, and `with stopped() as folder` to change its index's files."""
    if request.param == "embedded":
        with running_gateway(tmp_path / "home", models) as gateway:
            yield gateway, lambda: nullcontext(gateway.workspace.data_dir / "indexes")
        return
    require_weaviate_program()
    with (
        WeaviateCluster() as cluster,
        running_gateway(tmp_path / "home", models, index=cluster.settings) as gateway,
    ):

        @contextmanager
        def stopped():
            cluster.kill()
            assert gateway.http.get("/servingz").status_code == 200
            yield cluster.folder / "node0"
            cluster.start()

        yield gateway, stopped


def test_an_older_or_an_empty_index_answers_503_until_it_is_refilled(restartable, tmp_path, caplog):
    gateway, stopped = restartable
    indexer = gateway.workspace.indexer
    gateway.put("gone", "Leave was once 20 days.")
    gateway.put("granted", "Directors get 30 days of leave.", readers=["user:bo"])
    with stopped() as folder:
        shutil.copytree(folder, tmp_path / "older")
    wait_until(lambda: statuses(gateway) == [200, 200, 200], "the index")
    gateway.ok("DELETE", "/v1/documents/gone", PUBLISHER)
    gateway.put("new", "Staff get 27 days of leave.")
    gateway.set_access("granted", readers=["everyone"])
    assert "Refilling" not in caplog.text

    with stopped() as folder:
        shutil.rmtree(folder)
        shutil.copytree(tmp_path / "older", folder)
    wait_until(lambda: "behind the catalog" in gateway.http.get("/readyz").text, "the older copy")
    assert statuses(gateway) == [503, 503, 200]
    assert indexer.heal()
    assert gateway.found("leave") == {"new", "granted"}
    assert indexer.index(indexer.live()).count() == 2

    with stopped() as folder:
        shutil.rmtree(folder)
    gateway.put("one", "Leave is booked online.")
    assert statuses(gateway) == [503, 503, 200]
    indexer.catch_up()
    assert gateway.found("leave") == {"new", "granted", "one"}


def test_an_index_that_is_ahead_of_a_restored_catalog_is_refilled(workspace):
    indexer = workspace.indexer
    indexer.index(indexer.live()).set_marker(1)  # as after a crash between the two writes
    assert not indexer.heal()
    indexer.index(indexer.live()).set_marker(7)
    assert indexer.heal()
