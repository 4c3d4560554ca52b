import json
import shutil

import pytest

from tests.support.audit import query_event, run_sql, write_events


@pytest.fixture
def log(workspace):
    """Record 1 is the policy's publication; 2 to 4 are queries."""
    write_events(workspace.audit, [query_event(1), query_event(2, "user:bob\n\x1b[2J"), query_event(3)])
    return workspace.audit


def test_search_and_show(cli, log):
    lines = cli("audit", "search", "--kind", "query").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["4", "3", "2"]
    assert "\x1b" not in lines[1]
    found = json.loads(cli("audit", "search", "--user", "alice", "--limit", "1", "--json").stdout)
    assert (found["records"][0]["request_id"], found["before"]) == ("request-3", 4)
    assert 'question: "question 1"' in cli("audit", "show", "request-1").stdout
    assert "operator:" in cli("audit", "search", "--kind", "audit_open").stdout
    assert "such as 2026-01-31" in cli("audit", "search", "--since", "last week", status=1).stderr


def test_verify_exits_non_zero_and_names_the_records(cli, log, tmp_path):
    assert "No checkpoint" in cli("audit", "verify").stdout
    (tmp_path / "kept.json").write_text(cli("audit", "checkpoint").stdout, encoding="utf-16")
    assert "up to record 4" in cli("audit", "verify").stdout
    run_sql(
        log, *(f"DELETE FROM audit_{table} WHERE seq = 4" for table in ("records", "entries", "mentions"))
    )
    assert "record 4: cut off" in cli("audit", "verify", status=1).stdout
    shutil.rmtree(cli.home / "data" / "checkpoints")
    report = json.loads(
        cli("audit", "verify", "--checkpoint", tmp_path / "kept.json", "--json", status=1).stdout
    )
    assert [finding["problem"] for finding in report["findings"]] == ["truncated"]
    cli("audit", "verify", "--checkpoint", tmp_path, status=2)


def test_an_export_verifies_with_no_workspace_after_a_rotation(cli, log, tmp_path):
    export, key = tmp_path / "export.jsonl", tmp_path / "ragward.pub"
    key.write_text(cli("audit", "key").stdout)
    assert cli("audit", "key", "--rotate").stdout != key.read_text()
    export.write_bytes(cli("audit", "export", "--after", "1").stdout_bytes)
    cli.home = tmp_path / "nowhere"
    assert "Intact: records 2 to 6" in cli("audit", "verify", export, "--public-key", key).stdout
    assert "--public-key" in cli("audit", "verify", export, status=2).stderr
    assert "64 hex digits" in cli("audit", "verify", export, "--public-key", "abc", status=1).stderr
    export.write_text(export.read_text().replace("request-3", "request-9"))
    assert "record 4: edited" in cli("audit", "verify", export, "--public-key", key, status=1).stdout


def test_erasing_asks_first_and_reports(cli, log, tmp_path):
    (tmp_path / "note.md").write_text("Jane Doe left in May.")
    cli(
        "ingest",
        tmp_path / "note.md",
        "--collection",
        "hr",
        "--sensitivity",
        "internal",
        "--reader",
        "everyone",
    )
    (found,) = json.loads(cli("erase", "find", "jane doe", "--json").stdout)["documents"]
    cli("erase", "document", found["id"], status=1)
    assert "documents: 1" in cli("erase", "document", found["id"], "--yes").stdout
    assert cli("erase", "find", "jane doe").stdout == ""
    assert "records: 2" in cli("erase", "user", "alice", "--yes").stdout
    assert "its text was erased" in cli("audit", "show", "request-1").stdout
    assert "Texts erased: 0" in cli("erase", "expired").stdout
    cli("audit", "verify")
