"""Default models come at one revision with known bytes, and the audit log says which were used."""

import hashlib
import json
import os
import shutil
import subprocess
import sys

import huggingface_hub
import pytest
from sqlalchemy import select

from ragward.audit.tables import records
from ragward.common.errors import ConfigurationError
from ragward.gateway.settings import Settings
from ragward.gateway.workspace import Workspace
from ragward.inference.models import Models
from ragward.inference.provenance import PINS, SOURCE, provenance
from ragward.inference.settings import MULTILINGUAL, ModelSettings
from ragward.inference.store import ModelStore

EMBEDDER = ModelSettings().embedder


def test_every_default_is_pinned_and_its_converted_files_are_traced_to_the_pin(models):
    for name, folder in models.pull().items():
        assert provenance(name, folder)["revision"] == PINS[name]["revision"]


@pytest.mark.parametrize("harm", [lambda path: path.write_text("other"), lambda path: path.unlink()])
def test_a_hub_that_serves_other_bytes_is_refused(tmp_path, monkeypatch, harm):
    (hub := tmp_path / "hub").mkdir()
    (hub / "config.json").write_text("{}")
    pin = {"revision": "a" * 40, "files": {"config.json": hashlib.sha256(b"{}").hexdigest()}}
    harm(hub / "config.json")
    asked = []
    monkeypatch.setitem(PINS, EMBEDDER, pin)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda _, **it: asked.append(it) or hub)
    with pytest.raises(ConfigurationError, match=r"config\.json of the model .* is not the pinned file"):
        Models(ModelSettings()).embedder  # noqa: B018
    assert {it["revision"] for it in asked} == {"a" * 40}


def test_a_model_that_an_earlier_version_converted_is_used_as_it_is(models, tmp_path, monkeypatch):
    prepared = ModelStore(ModelSettings(), tmp_path).find(EMBEDDER, "embedding")
    earlier = tmp_path / "ragward/models/sentence-transformers--all-MiniLM-L6-v2-1f97a73d89de"
    shutil.copytree(prepared, earlier, ignore=shutil.ignore_patterns(SOURCE))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert ModelStore(ModelSettings(), tmp_path).find(EMBEDDER, "embedding") == earlier
    assert models.embedder.id == EMBEDDER
    (earlier / "weights.bin").write_text("of another revision")
    assert provenance(EMBEDDER, earlier)["revision"] is None


def test_the_log_records_a_model_at_first_use_and_when_its_files_change(tmp_path):
    folder = tmp_path / "embedder"
    shutil.copytree(ModelStore(ModelSettings(), tmp_path).find(EMBEDDER, "embedding"), folder)
    (folder / SOURCE).write_text('{"revision": "abc"}')
    settings = Settings(models={"embedder": str(folder)})
    for card in 2 * [(folder / "card.json").read_text()] + [(folder / "card.json").read_text() + "\n"]:
        (folder / "card.json").write_text(card)
        with Workspace.create(tmp_path / "home", "operator:test", settings) as workspace:
            workspace.models.embedder  # noqa: B018
    with Workspace(tmp_path / "home", settings) as workspace, workspace.database.read() as connection:
        bodies = map(json.loads, connection.scalars(select(records.c.body).order_by(records.c.seq)))
        _, latest = (body["facts"] for body in bodies if body["kind"] == "model")
    assert (latest["role"], latest["model"], latest["revision"]) == ("embedder", str(folder), "abc")
    assert latest["sha256"]["card.json"] == hashlib.sha256(card.encode()).hexdigest()


@pytest.mark.large
def test_an_empty_cache_is_filled_from_the_pins(tmp_path):
    empty = {"HF_HUB_CACHE": str(tmp_path / "hub"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-m", "ragward", "models", "pull"]
    subprocess.run(command, env=os.environ | empty, cwd=tmp_path, check=True)
    found = [json.loads(path.read_text()) for path in tmp_path.glob(f"cache/ragward/models/*/{SOURCE}")]
    assert {it["revision"]: it["files"] for it in found} == {
        it["revision"]: it["files"] for name, it in PINS.items() if name not in MULTILINGUAL.values()
    }
