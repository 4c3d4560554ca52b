"""Checking an exported range with nothing but the public key."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from ragward.audit.checkpoints import Checkpoint
from ragward.audit.records import canonical, sha256
from ragward.audit.report import CheckpointComparison, VerificationReport
from ragward.common.errors import InvalidInputError
from ragward.common.files import parse_json_object, read_lines
from ragward.common.strict import validate


def verify_export(
    path: Path, trusted: Collection[str], checkpoints: Iterable[Checkpoint] = ()
) -> VerificationReport:
    report = VerificationReport()
    anchors = CheckpointComparison(checkpoints, trusted, report)
    closing: Checkpoint | None = None
    previous: str | None = None
    for where, line in read_lines(path):
        parsed = _parse(line, where)
        if isinstance(parsed, Checkpoint) and closing is None:
            closing = parsed
        elif closing is not None:
            report.add("unsigned", closing.seq + 1)
        else:
            previous = _check_record(parsed if isinstance(parsed, dict) else None, previous, report)
            if previous:
                anchors.compare(report.last, previous)
    if closing is None or closing.first is None:
        report.add("unsigned", report.first, report.last)
    elif anchors.add(closing):
        if report.first > closing.first:
            report.add("removed", closing.first, report.first - 1)
        elif report.records and report.first < closing.first:
            report.add("unsigned", report.first, closing.first - 1)
        if report.last < closing.seq:
            report.add("truncated", max(report.last + 1, closing.first), closing.seq)
        elif report.last > closing.seq:
            report.add("unsigned", closing.seq + 1, report.last)
        elif previous:
            anchors.compare(report.last, previous)
    report.outside_checkpoints = len(anchors.unmet())
    return report


def _parse(line: str, where: str) -> Checkpoint | dict[str, Any] | None:
    """None for a line that is neither a checkpoint nor a record that matches its hash."""
    try:
        fields = parse_json_object(line, where)
        if set(fields) == {"checkpoint"}:
            return validate(Checkpoint, fields["checkpoint"], where)
        body = {name: value for name, value in fields.items() if name != "hash"}
        matches = sha256(canonical(body)) == fields.get("hash")
    except (InvalidInputError, ValueError):
        return None
    return fields if matches and type(fields.get("seq")) is int else None


def _check_record(
    record: dict[str, Any] | None, previous: str | None, report: VerificationReport
) -> str | None:
    """The record's hash, if it is intact and in its place."""
    if record is None:
        report.count(report.last + 1)
        report.add("edited", report.last)
        return None
    seq = record["seq"]
    if report.records and seq <= report.last:
        report.add("moved", seq)
        return previous
    if report.records and seq > report.last + 1:
        if report.first == 1 == report.last and previous is None:  # an edited first line has no known number
            report.findings[-1].first = report.findings[-1].last = report.first = seq - 1
        else:
            report.add("removed", report.last + 1, seq - 1)
    elif previous not in (None, record.get("previous")):
        report.add("unlinked", seq)
    report.count(seq)
    return str(record["hash"])
