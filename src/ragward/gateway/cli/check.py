"""Running one guard on a file, with the very code that serves requests. No workspace is needed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ragward.gateway.cli.common import emit, note

if TYPE_CHECKING:
    from ragward.gateway.settings import Settings
    from ragward.inference.models import Models

file_argument = click.argument("file", type=click.Path(path_type=Path, dir_okay=False))


@click.group()
def check() -> None:
    """Try a guard or a reader on your own file."""


@check.command()
@file_argument
def answers(file: Path) -> None:
    """JSON lines {id, question, contexts, answer} to {id, faithful, score, claims}.

    An answer may name its evidence as an LLM is asked to: Leave is 25 days. [1: "25 days a year"]
    """
    from ragward.guards.faithfulness.checker import FaithfulnessChecker

    _, settings, models = _configured()
    checker = FaithfulnessChecker(models, settings.faithfulness.threshold)
    for row in _rows(file, question=(str | None, None), contexts=(list[str] | str, ...), answer=(str, ...)):
        contexts = [row.contexts] if isinstance(row.contexts, str) else row.contexts
        report = checker.check(row.question or "", contexts, row.answer)
        claims = [asdict(claim) for claim in report.claims]
        emit({"id": row.id, "faithful": report.faithful, "score": report.score, "claims": claims})


@check.command()
@file_argument
def pii(file: Path) -> None:
    """JSON lines {id, text} to {id, spans}, with offsets in code points."""
    from ragward.guards.pii.detector import PiiDetector

    _, settings, models = _configured()
    detector = PiiDetector(models, settings.pii)
    for row in _rows(file, text=(str, ...)):
        spans = [asdict(span) for span in detector.mark([row.text])[0].spans]
        emit(
            {
                "id": row.id,
                "spans": [{key: it for key, it in span.items() if it is not False} for span in spans],
            }
        )


@check.command()
@file_argument
def intent(file: Path) -> None:
    """JSON lines {id, question, history?} to {id, intent}."""
    from ragward.guards.intent.classifier import IntentClassifier

    home, settings, models = _configured()
    examples = settings.intent.examples
    classifier = IntentClassifier(
        models.local_embedder, examples and home / examples, multilingual=models.settings.is_multilingual
    )
    for row in _rows(file, question=(str, ...), history=(list[str | dict[str, Any]] | None, None)):
        turns = [turn if isinstance(turn, str) else _said_by_user(turn) for turn in row.history or ()]
        emit({"id": row.id, "intent": classifier.classify(row.question, list(filter(None, turns)))})


@check.command(name="file")
@file_argument
def extracted_text(file: Path) -> None:
    """Print the text that ingestion would extract."""
    from ragward.gateway.settings import default_home, load_settings
    from ragward.ingestion.readers import as_text
    from ragward.ingestion.workers import read_path

    contents = read_path(file, load_settings(default_home()).ingestion)
    for content in contents:
        for label in content.purview_labels:
            note(f"Purview label: {label.id}" + (f" ({label.name})" if label.name else ""))
        for warning in content.warnings:
            note(f"Warning: {warning}")
    emit(as_text(contents))


def _configured() -> tuple[Path, Settings, Models]:
    from ragward.gateway.settings import default_home, load_settings
    from ragward.inference.models import Models

    home = default_home()
    settings = load_settings(home)
    return home, settings, Models(settings.models, home)


def _rows(file: Path, **fields: Any) -> Iterator[Any]:
    """Other keys are ignored, so labelled data sets run as they are. A bad line fails alone."""
    from pydantic import JsonValue, create_model

    from ragward.common.errors import InvalidInputError
    from ragward.common.files import parse_json_object, read_lines
    from ragward.common.strict import validate

    model, bad = create_model("Row", id=(JsonValue, None), **fields), 0
    for where, line in read_lines(file):
        try:
            yield validate(model, parse_json_object(line, where), where)
        except InvalidInputError as error:
            note(f"Error: {error}")
            bad += 1
    if bad:
        raise SystemExit(1)


def _said_by_user(turn: dict[str, Any]) -> str:
    return (
        str(turn.get("content") or turn.get("text") or "")
        if "user" in (turn.get("role"), turn.get("speaker"))
        else ""
    )
