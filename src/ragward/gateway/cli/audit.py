"""`ragward audit`: read, export and prove the log."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import click

from ragward.gateway.cli.common import (
    emit_either,
    json_option,
    note,
    open_workspace,
    operator,
    operator_reader,
)

_FILTERS = {
    "--user": "Records of this user.",
    "--document": "Records that name this document id.",
    "--kind": "Such as query, prompt, search, ingest or access.",
    "--outcome": "Such as answered, refused or error.",
    "--intent": "Such as lookup or personal_data.",
    "--since": "A date or time, in UTC unless it says otherwise.",
    "--until": "A date, which is included, or a time.",
    "--after": "Only records with a higher number.",
    "--before": "Only records with a lower number.",
}
_EXISTING = click.Path(exists=True, path_type=Path)


def _filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for flag, meaning in reversed(_FILTERS.items()):
        command = click.option(flag, help=meaning)(command)
    return command


@click.group()
def audit() -> None:
    """Read, export and verify the audit log."""


@audit.command()
@_filter_options
@click.option("--limit", default=50, show_default=True, help="At most this many records.")
@json_option
def search(as_json: bool, **asked: Any) -> None:
    """List records, the newest first."""
    from ragward.common.strict import validate
    from ragward.compliance.filters import AuditPage

    page = validate(AuditPage, asked, "audit search")
    with operator_reader() as reader:
        found = reader.search(page)
    emit_either(found, as_json, map(_line, found["records"]))
    if found["before"]:
        note(f"There are older records: add --before {found['before']}.")
    elif not found["records"]:
        note("No record matches.")


@audit.command()
@click.argument("request_id")
@json_option
def show(request_id: str, as_json: bool) -> None:
    """One request's records with their text, and why it was allowed."""
    with operator_reader() as reader:
        timeline = reader.timeline(request_id)
    emit_either(timeline, as_json, _story(timeline))


@audit.command()
@click.argument("document_id")
@json_option
def held(document_id: str, as_json: bool) -> None:
    """What a document under a legal hold said before it was replaced or deleted. Nothing is masked."""
    with operator_reader() as reader:
        kept = reader.held(document_id)
    emit_either(kept, as_json, _revisions(kept["revisions"]))


@audit.command()
@_filter_options
@click.option(
    "--format", "file_format", type=click.Choice(["jsonl", "csv"]), default="jsonl", show_default=True
)
@click.option("--json", is_flag=True, expose_value=False, hidden=True)  # it prints the HTTP body anyway
def export(file_format: Literal["jsonl", "csv"], **asked: Any) -> None:
    """Write records without their text to standard output, the oldest first.

    JSON Lines that is limited only by time or by number ends in a signed checkpoint, and verifies offline.
    """
    from ragward.common.strict import validate
    from ragward.compliance.filters import AuditFilters
    from ragward.stores.database import batches

    filters = validate(AuditFilters, asked, "audit export")
    with operator_reader() as reader:
        for lines in batches(reader.export(filters, file_format)):
            click.echo("".join(lines).encode(), nl=False)


@audit.command()
@click.argument("exported", type=_EXISTING, required=False)
@click.option(
    "--checkpoint", "kept", type=_EXISTING, multiple=True, help="A checkpoint, or a folder of them."
)
@click.option("--public-key", "keys", multiple=True, help="A key to trust, or a file that holds it.")
@json_option
def verify(exported: Path | None, kept: tuple[Path, ...], keys: tuple[str, ...], as_json: bool) -> None:
    """Check the log, or an EXPORTED range with no workspace. Exits 1 on damage."""
    from ragward.audit.checkpoints import parse_public_key, read_checkpoints

    trusted, checkpoints = list(map(parse_public_key, keys)), list(read_checkpoints(kept))
    if kept and not checkpoints:
        raise click.UsageError("--checkpoint names a folder with no checkpoint-*.json file in it.")
    if exported is None:
        from ragward.compliance.integrity import Integrity

        with open_workspace() as workspace:
            report = Integrity(workspace.audit, workspace.home).verify(checkpoints, trusted)
    elif trusted:
        from ragward.audit.offline import verify_export

        report = verify_export(exported, trusted, checkpoints)
    else:
        raise click.UsageError(
            "An export needs --public-key, which `ragward audit key` prints on the gateway."
        )
    emit_either(report.to_json(), as_json, report.summary())
    if not report.intact:
        raise SystemExit(1)


@audit.command()
@json_option
def checkpoint(as_json: bool) -> None:
    """Sign the newest record and print the checkpoint, to be kept elsewhere."""
    from ragward.compliance.integrity import Integrity

    with open_workspace() as workspace:
        signed = Integrity(workspace.audit, workspace.home).checkpoint()
    emit_either(signed.model_dump(), as_json, [signed.model_dump_json()])
    note(f"Signed up to record {signed.seq}. Keep this where the gateway's administrators cannot change it.")


@audit.command()
@click.option(
    "--rotate", is_flag=True, help="Replace the signing key first. The old one vouches for the new."
)
def key(rotate: bool) -> None:
    """Print the public key that signs checkpoints and exports."""
    from ragward.audit.events import new_request_id
    from ragward.audit.signer import Signer

    with open_workspace() as workspace:
        signer = Signer(workspace.audit)
        if rotate:
            signer.rotate(operator(), new_request_id())
        *earlier, current = signer.public_keys()
    click.echo(current)
    for old in earlier:
        note(f"Earlier key, for what it signed: {old}")


def _line(record: dict[str, Any]) -> str:
    outcome = "DAMAGED" if record.get("damaged") else record["outcome"] or "-"
    ids = ", ".join(dict.fromkeys(document["id"] for document in record["documents"]))
    start = f"{record['seq']:>6}  {record['time'][:19]}Z  {record['request_id']}"
    line = f"{start}  {record['kind']:<10}  {outcome:<9}  {record['actor']}  {ids}"
    return line.rstrip().replace("\n", "\\n")  # or a name could pose as a record of its own


def _revisions(revisions: list[dict[str, Any]]) -> Iterator[str]:
    for kept in revisions:
        yield f"== Revision {kept['revision']}, until {kept['until']}: {kept['title']}"
        yield from (f"{name}: {value}" for name, value in kept["metadata"].items())
        yield from (f"{part['heading']}\n{part['text']}\n" for part in kept["sections"])


def _story(timeline: dict[str, Any]) -> Iterator[str]:
    for record in timeline["records"]:
        yield _line(record)
        for name, value in (record["facts"] | record.get("text", {})).items():
            yield f"        {name}: {json.dumps(value, ensure_ascii=False)}"
        if record.get("text_state") == "erased":
            yield "        (its text was erased)"
    reasons = timeline["reasons"] or {}
    if reasons.get("policy_altered"):
        yield f"The stored text of policy version {reasons['policy_version']} is not what was published."
    for document in reasons.get("documents", ()):
        yield f"{document['id']} was allowed by policy version {reasons['policy_version']}:"
        yield from (f"        {ground['right']}: {ground['reason']}" for ground in document["because"])
