import shutil

import pytest
from sqlalchemy import event

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.ingestion.content import content_from_text
from ragward.ingestion.drafts import Draft
from ragward.policies.access import Access
from ragward.stores import tables
from ragward.stores.content import Contents
from tests.support.gateway import create_workspace

OPEN = Access(collection="docs", sensitivity="internal", readers=["everyone"])
TEXT = "# Leave\n\nStaff get 27 days of leave.\n\n# Pay\n\nSalaries are paid on the 25th."


def unrecorded(connection, changes):
    pass


def put(workspace, text=TEXT, document_id="guide", access=OPEN):
    draft = Draft(document_id, content_from_text("Guide", text, {}), access)
    return workspace.ingestor.put([draft], unrecorded)[0]


def stored(workspace, table):
    with workspace.database.read() as connection:
        return connection.execute(table.select()).all()


@pytest.fixture
def work(workspace, monkeypatch):
    """The texts that were scanned and embedded since the first revision."""
    put(workspace)
    workspace.indexer.catch_up()
    seen = {"mark_each": [], "embed_documents": []}
    for owner, method in ((workspace.detector, "mark_each"), (workspace.models.embedder, "embed_documents")):
        real, log = getattr(owner, method), seen[method]
        monkeypatch.setattr(owner, method, lambda texts, real=real, log=log: log.extend(texts) or real(texts))
    return seen


def test_unchanged_content_is_not_scanned_or_embedded_again(workspace, work):
    assert put(workspace).status == "unchanged"
    assert put(workspace, document_id="renamed").status == "added"
    assert put(workspace, access=Access(readers=["group:hr"])).status == "changed"
    workspace.ingestor.amend("guide", Access(sensitivity="restricted"), unrecorded)
    workspace.indexer.catch_up()
    assert work == {"mark_each": [], "embed_documents": []}


def test_only_the_changed_node_is_embedded(workspace, work):
    assert put(workspace, TEXT.replace("25th", "28th")).status == "changed"
    assert work["embed_documents"] == ["Guide > Pay\nSalaries are paid on the 28th."]
    assert len(stored(workspace, tables.vectors)) == 2
    assert workspace.documents.get("guide").revision == 2


def test_an_edit_is_scanned_with_the_rest_of_its_document(workspace):
    text = "# Owner\n\nTom Baker owns the process.\n\n# Steps\n\n"
    put(workspace, text + "To be written.")
    put(workspace, text + "Baker signs each form.")
    assert (
        Contents(workspace.database).get("guide").sections[1].body.hiding_all() == "<PERSON> signs each form."
    )


def test_a_bad_draft_fails_alone_and_its_previous_revision_stays(workspace):
    put(workspace)
    content = content_from_text("", "Other text.", {})
    drafts = [
        Draft("guide", content, Access(sensitivity="secret")),
        Draft("empty", content_from_text("", " \n", {}), OPEN),
        Draft("bad\x00id", content, OPEN),
        Draft("good", content, OPEN),
        Draft("good", content, OPEN),
        Draft("unlabelled", content, Access(readers=["everyone"])),
    ]
    outcomes = workspace.ingestor.put(drafts, unrecorded)
    assert [outcome.status for outcome in outcomes] == ["failed"] * 3 + ["added", "failed", "quarantined"]
    assert "unknown level 'secret'" in outcomes[0].reason
    assert workspace.documents.get("guide").revision == 1
    workspace.indexer.catch_up()
    assert workspace.indexer.index(workspace.indexer.live()).count() == 3


def test_an_id_given_twice_with_different_access_is_not_taken(workspace):
    content = content_from_text("", "Text.", {})
    drafts = [Draft("a", content, OPEN), Draft("a", content, OPEN.overlaid(Access(readers=["group:hr"])))]
    assert [outcome.status for outcome in workspace.ingestor.put(drafts, unrecorded)] == ["failed"] * 2


def test_an_identifier_raises_only_its_own_node_and_is_not_indexed(workspace, work):
    put(workspace, TEXT + "\n\n# Card\n\nThe company card is 4111 1111 1111 1111.")
    labels = workspace.snapshots.current().labels_by_key
    nodes = sorted(stored(workspace, tables.nodes), key=lambda node: node.ordinal)
    assert [labels[node.label_key].sensitivity for node in nodes] == ["internal", "internal", "confidential"]
    assert work["embed_documents"] == ["Guide > Card\nThe company card is <CREDIT_CARD>."]


def test_a_change_whose_record_fails_is_undone(workspace):
    def failing(connection, changes):
        raise PartFailedError("audit log", "down")

    put(workspace)
    with pytest.raises(PartFailedError):
        workspace.ingestor.remove(["guide"], failing)
    assert len(stored(workspace, tables.nodes)) == 2


def test_a_revocation_that_lands_during_a_scan_is_kept(workspace, monkeypatch):
    put(workspace)
    mark = workspace.detector.mark_each

    def revoke_meanwhile(texts):
        workspace.ingestor.amend("guide", Access(denied=["user:bo"]), unrecorded)
        return mark(texts)

    monkeypatch.setattr(workspace.detector, "mark_each", revoke_meanwhile)
    put(workspace, TEXT + " More.")
    assert workspace.documents.get("guide").acl.denied == {"user:bo"}


def test_a_revocation_outlives_the_files_absence(workspace):
    put(workspace)
    workspace.ingestor.amend("guide", Access(denied=["user:bo"]), unrecorded)
    for _ in range(2):
        workspace.ingestor.remove(["guide"], unrecorded)
        assert put(workspace).status == "added"
        assert workspace.documents.get("guide").acl.denied == {"user:bo"}


def test_a_changed_detector_rescans_what_is_stored(tmp_path, models):
    with create_workspace(tmp_path, models) as workspace:
        put(workspace, "The launch is called Bluebird.")
        assert workspace.ingestor.rescan(unrecorded) == 0
    with create_workspace(tmp_path, models, pii={"deny": {"CODE_NAME": ["Bluebird"]}}) as workspace:
        assert workspace.ingestor.rescan(unrecorded) == 1
        assert (
            Contents(workspace.database).get("guide").sections[0].body.hiding_all()
            == "The launch is called <CODE_NAME>."
        )


def test_a_lost_index_is_refilled_without_embedding_or_a_restart(workspace, work):
    shutil.rmtree(workspace.data_dir / "indexes")
    workspace.indexer.heal()
    assert workspace.indexer.index(workspace.indexer.live()).count() == 2
    assert work["embed_documents"] == []


def test_upkeep_counts_the_nodes_once_between_writes_and_still_notices_a_loss(workspace, work, monkeypatch):
    indexer, counted = workspace.indexer, []
    index, count = indexer.index(indexer.live()), indexer.expected
    monkeypatch.setattr(indexer, "expected", lambda version: counted.append(count(version)) or counted[-1])
    indexer.heal()
    indexer.heal()
    assert counted == [2]
    index.replace([workspace.documents.get("guide").key], [])
    indexer.heal()
    indexer.heal()
    assert (index.count(), counted) == (2, [2, 2])


def test_an_embedder_that_is_not_the_indexs_own_is_refused(tmp_path, models, monkeypatch):
    with create_workspace(tmp_path, models) as workspace:
        put(workspace)
    embed = models.embedder.embed_documents
    monkeypatch.setattr(models.embedder, "embed_documents", lambda texts: embed(texts)[:, ::-1])
    with (
        create_workspace(tmp_path, models) as workspace,
        pytest.raises(ConfigurationError, match="not the one"),
    ):
        put(workspace, "Other text.")


def test_a_batch_takes_as_many_statements_as_one_document(workspace):
    def statements(*ids):
        seen = []

        def note(*_):
            seen.append(1)

        drafts = [Draft(it, content_from_text("Guide", TEXT, {"year": 2026}), OPEN) for it in ids]
        revisions = workspace.ingestor._prepare(drafts, {}, levels := workspace.ingestor._levels())
        event.listen(workspace.database.engine, "before_cursor_execute", note)
        workspace.ingestor._commit(drafts, revisions, levels, unrecorded, False)
        event.remove(workspace.database.engine, "before_cursor_execute", note)
        return len(seen)

    put(workspace)
    assert statements("a") == statements("b", "c", "d") > 0


def test_a_writer_that_is_slow_to_take_the_lock_leaves_no_old_entries_in_the_index(workspace, monkeypatch):
    indexer, real = workspace.indexer, workspace.indexer._entries

    def overtaken(*arguments):
        made = real(*arguments)
        monkeypatch.setattr(indexer, "_entries", real)
        for text in ("Leave.", "Staff get 30 days of leave."):
            put(workspace, text)
        return made

    put(workspace)
    monkeypatch.setattr(indexer, "_entries", overtaken)
    indexer.catch_up()
    assert not indexer.empty_if_lost(indexer.live())
    indexer.catch_up()
    assert indexer.searchable(indexer.live()).count() == 1
