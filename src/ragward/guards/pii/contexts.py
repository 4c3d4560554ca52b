"""Showing the name model only the few words around each run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import regex

from ragward.guards.pii.runs import NameRun
from ragward.inference.token_classifier import Entity, TokenClassifier

_BEFORE = regex.compile(r"(?r)(?<!\w)(?:[^\s|]{1,25}(?<!\w{3}[.!?]) {1,200}){0,5}[^\s|]{0,3}")
_AFTER = regex.compile(r"[^\s|]{0,3}(?:(?<![.!?]) {1,200}[^\s|]{1,25}){0,5}")
_MARKUP = regex.compile(r"[*_#>\[\]`{}%]")
_REACH = 200
_LONGEST = 400


@dataclass
class _Context:
    text: str
    start: int
    end: int
    runs: list[NameRun] = field(default_factory=list)

    def shown(self) -> str:
        return _MARKUP.sub(" ", self.text[self.start : self.end])


def entities_around(classifier: TokenClassifier, runs: Sequence[NameRun]) -> dict[NameRun, list[Entity]]:
    """What the model finds in each run, at the offsets of its whole text. Runs come in reading order."""
    contexts = _contexts(runs)
    distinct = list(dict.fromkeys(context.shown() for context in contexts))
    answers = dict(zip(distinct, classifier.entities(distinct), strict=True)) if distinct else {}
    found = {}
    for context in contexts:
        entities = [
            entity._replace(start=entity.start + context.start, end=entity.end + context.start)
            for entity in answers[context.shown()]
        ]
        for run in context.runs:
            found[run] = [entity for entity in entities if entity.start < run.end and run.start < entity.end]
    return found


def _contexts(runs: Sequence[NameRun]) -> list[_Context]:
    """Neighbours share one, so that the model reads a list of names once and not once for each name."""
    contexts: list[_Context] = []
    for run in runs:
        before, after = _BEFORE.match(run.before(_REACH)), _AFTER.match(run.after(_REACH))
        start, end = run.start - len(before[0] if before else ""), run.end + len(after[0] if after else "")
        last = contexts[-1] if contexts else None
        if last and last.text is run.text and start < last.end and end - last.start <= _LONGEST:
            last.end = max(last.end, end)
        else:
            contexts.append(_Context(run.text, start, end))
        contexts[-1].runs.append(run)
    return contexts
