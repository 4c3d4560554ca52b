"""Labelled answers, and what the gate observes in them, for the faithfulness benchmark and its fitting."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.support import rows
from ragward.common.digest import digest
from ragward.guards.faithfulness.checker import AnswerCheck
from ragward.guards.faithfulness.claims import split
from ragward.guards.faithfulness.examination import Findings
from ragward.guards.faithfulness.scorer import Scorer
from ragward.inference.models import Models

_CACHE = Path(__file__).parents[1] / "build" / "entailment.jsonl"
_CHOICE = re.compile(r"\{(.*?)\|(.*?)\}")


@dataclass(frozen=True)
class Case:
    source: str
    group: str
    question: str
    passages: Sequence[str]
    answer: str
    unfaithful: bool
    spans: Sequence[dict] | None = None  # where it is unfaithful, if that is known
    kind: str = ""


@dataclass(frozen=True)
class Observed:
    case: Case
    claims: list[tuple[Findings, bool]]  # of the claims that need a score, each with whether it is unfaithful

    def score(self, scorer: Scorer) -> float:
        return min((scorer.judge(findings)[0] for findings, _ in self.claims), default=1.0)

    def is_flagged(self, scorer: Scorer) -> bool:
        return not all(scorer.judge(findings)[1] for findings, _ in self.claims)


def public(name: str) -> list[Case]:
    return [
        Case(name, r["group"], r["question"] or "", r["contexts"], r["answer"], r["hallucinated"], r["spans"])
        for r in rows(f"faithfulness/{name}.jsonl")
    ]


def edits(name: str) -> list[Case]:
    """Each paraphrase and its edit, against their own passage between two others."""
    return [
        Case(name, title, "", passages, _CHOICE.sub(side, claim), edited, kind=kind)
        for title, passages, kind, _, claim in _lines(name)
        for side, edited in ((r"\1", False), (r"\2", True))
    ]


def leading_questions(name: str) -> list[Case]:
    """Each paraphrase as the reply to a question in the same words, with and without its source sentence."""
    return [
        Case(name, title, answer, given, answer, given != passages, kind="leading question")
        for title, passages, _, source, claim in _lines(name)
        for answer in [_CHOICE.sub(r"\1", claim)]
        for given in (passages, [passage.replace(source, "") for passage in passages])
    ]


def inventions(name: str, *, crowded: bool = False) -> list[Case]:
    """Each true answer and its false twin, against their passage and two others, or all if `crowded`."""
    topics = _topics(name)
    texts = ["\n".join([title, *(line[2:] for line in lines if line[0] == ">")]) for title, lines in topics]
    cases = []
    for place, (title, lines) in enumerate(topics):
        passages = texts if crowded else [texts[place - 1], texts[place], texts[place - 2]]
        for kind, question, written in (line.split(" :: ") for line in lines if line[0] != ">"):
            answer = written.replace("\\n", "\n")
            start = answer.index("{")
            true, false = _CHOICE.sub(r"\1", answer), _CHOICE.sub(r"\2", answer)
            spans = [{"start": start, "end": start + 3}]
            cases.append(Case(name, title, question, passages, true, False, [], kind))
            cases.append(Case(name, title, question, passages, false, True, spans, kind))
    return cases


def _topics(name: str) -> list[tuple[str, list[str]]]:
    sections = (Path(__file__).parent / "data" / f"{name}.txt").read_text(encoding="utf-8").split("\n# ")[1:]
    return [(title, lines) for title, *lines in map(str.splitlines, sections)]


def _lines(name: str) -> Iterator[tuple[str, list[str], str, str, str]]:
    topics = [(title, [line.split(" :: ") for line in lines]) for title, lines in _topics(name)]
    texts = [f"{title}\n{' '.join(source for _, source, _ in lines)}" for title, lines in topics]
    for place, (title, lines) in enumerate(topics):
        for kind, source, claim in lines:
            yield title, [texts[place - 1], texts[place], texts[place - 2]], kind, source, claim


class Observer:
    """Runs the gate's own code, keeping the model's outputs on disk between runs."""

    def __init__(self, models: Models) -> None:
        self._models = models
        _CACHE.parent.mkdir(exist_ok=True)
        _CACHE.touch()
        self._known = dict(map(json.loads, _CACHE.read_text().splitlines()))
        self._seen: list[Findings] = []
        self.threshold = 0.0

    def observe(self, case: Case) -> Observed:
        check, claims, end = AnswerCheck(self._entail, self, case.question, case.passages), [], 0
        for segment in split(case.answer):
            start, end = end, end + len(segment.text)
            check.verdict(segment)
            if self._seen:
                marked = any(span["start"] < end - 2 and span["end"] > start + 1 for span in case.spans or ())
                claims.append((self._seen.pop(), case.unfaithful if case.spans is None else marked))
        return Observed(case, claims)

    def judge(self, findings: Findings) -> tuple[float, bool, str]:
        """Stands in the scorer's place, to take down what it would be given."""
        self._seen.append(findings)
        return 1.0, True, ""

    def _entail(self, premise: str, claim: str) -> Sequence[float]:
        key = digest(self._models.settings.entailment, premise, claim)
        if key not in self._known:
            self._known[key] = self._models.entailment.probabilities([(premise, claim)])[0].tolist()
            with _CACHE.open("a") as file:
                print(json.dumps([key, self._known[key]]), file=file)
        return self._known[key]
