from datetime import UTC, datetime

import pytest

from ragward.audit.settings import AuditSettings
from ragward.audit.signer import Signer
from ragward.audit.verify import verify
from ragward.common.errors import InvalidInputError, PartFailedError
from ragward.common.strict import validate
from ragward.compliance.retention import Expired, apply_retention
from ragward.compliance.search import AuditSearch
from ragward.enforcement.auditor import Auditor
from tests.support.audit import HR, query_event, run_sql, write_events


def fill(log):
    write_events(
        log, [query_event(1), query_event(2, "user:bob"), query_event(3, documents=[("case", HR)])], 400
    )
    write_events(log, [query_event(4)], 100)
    write_events(log, [query_event(5)])
    return log


def expire(log):
    return apply_retention(log, "operator:test", datetime.now(UTC))


def states(log):
    timelines = (AuditSearch(log, Auditor("test")).timeline(f"request-{number}") for number in range(1, 6))
    return [views[0]["text_state"] if views else "gone" for views in timelines]


def test_nothing_expires_unless_a_period_is_set(audit_log):
    assert expire(fill(audit_log)) == Expired(0, 0)


def test_old_text_and_records_expire_and_the_chain_still_verifies(open_audit_log, audit_url):
    log = fill(open_audit_log(audit_url, keep_text_days=30, keep_records_days=365))
    checkpoint = Signer(log).checkpoint()
    assert expire(log) == Expired(texts=1, records=3)
    assert states(log) == ["gone", "gone", "gone", "erased", "open"]
    report = verify(log, [checkpoint])
    assert (report.findings, report.first, report.checkpoints) == ([], 4, 1)
    assert expire(log) == Expired(0, 0)


def test_a_log_that_expires_whole_keeps_its_chain(open_audit_log):
    log = open_audit_log(keep_records_days=1)
    write_events(log, [query_event(1)], 5)
    checkpoint = Signer(log).checkpoint()
    expire(log)
    report = verify(log, [checkpoint])
    assert (report.findings, report.first, report.outside_checkpoints) == ([], 2, 1)


def test_retention_excuses_no_other_removal(open_audit_log):
    log = fill(open_audit_log(keep_records_days=365))
    expire(log)
    run_sql(log, "DELETE FROM audit_records WHERE seq = 4")
    assert [str(finding) for finding in verify(log).findings] == ["record 4: removed"]


@pytest.mark.parametrize(
    ("hold", "expected"),
    [
        ({"held_users": ["user:bob"]}, ["gone", "open", "erased", "erased", "open"]),
        ({"held_documents": ["case"]}, ["gone", "gone", "open", "erased", "open"]),
    ],
)
def test_a_legal_hold_outlasts_retention(open_audit_log, hold, expected):
    log = fill(open_audit_log(keep_text_days=30, keep_records_days=365, **hold))
    expire(log)
    assert (states(log), verify(log).intact) == (expected, True)


@pytest.mark.parametrize("period", ["keep_text_days", "keep_records_days"])
def test_backdating_a_record_does_not_make_retention_destroy_it(open_audit_log, period):
    log = fill(open_audit_log(**{period: 30}))
    run_sql(log, "UPDATE audit_entries SET time = 0")
    with pytest.raises(PartFailedError, match="record 5 is damaged"):
        expire(log)
    assert states(log)[-1] == "open"


@pytest.mark.parametrize("name", ["bob", "group:legal", "everyone"])
def test_a_hold_that_would_match_nobody_is_refused(name):
    with pytest.raises(InvalidInputError, match="held_users"):
        validate(AuditSettings, {"held_users": [name]}, "[audit]")
