"""Presidio's analyzer over our recognizers, with no spaCy model and no network."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import regex
from presidio_analyzer import AnalyzerEngine, EntityRecognizer, RecognizerRegistry, RecognizerResult
from presidio_analyzer.context_aware_enhancers import ContextAwareEnhancer
from presidio_analyzer.nlp_engine import NoOpNlpEngine

from ragward.guards.pii.spans import Span

_LANGUAGE = "en"


@dataclass(frozen=True)
class SpanRecognizer:
    """`find` runs only on texts in which the cheap pattern `hint` occurs."""

    find: Callable[[str], Iterable[Span]]
    hint: str = ""


class _Recognizer(EntityRecognizer):
    def __init__(self, finder: SpanRecognizer, entities: Iterable[str], score: float) -> None:
        super().__init__(sorted(entities), name=f"Ragward {score}")
        self._find, self._hint, self._score = finder.find, regex.compile(finder.hint), score

    def load(self) -> None:
        """There is nothing to load."""

    def analyze(self, text: str, entities: list[str], nlp_artifacts: Any = None) -> list[RecognizerResult]:
        spans = self._find(text) if self._hint.search(text) else ()
        return [RecognizerResult(span.type, span.start, span.end, self._score) for span in spans]


class _NoEnhancer(ContextAwareEnhancer):
    """Presidio's own needs spaCy's lemmas; our recognizers read the context themselves."""

    def enhance_using_context(self, text: str, raw_results: Any, *args: Any, **kwargs: Any) -> Any:
        return raw_results


class Analyzer:
    """Holds no state between calls, so threads may share it."""

    def __init__(self, finders: Sequence[SpanRecognizer], entities: frozenset[str]) -> None:
        """Where findings overlap, the earlier finder's comes first."""
        recognizers = [_Recognizer(finder, entities, 1 / rank) for rank, finder in enumerate(finders, 1)]
        self._engine = AnalyzerEngine(
            registry=RecognizerRegistry(recognizers),
            nlp_engine=NoOpNlpEngine([{"lang_code": _LANGUAGE, "model_name": ""}]),
            context_aware_enhancer=_NoEnhancer(0, 0, 0, 0),
        )
        self._no_artifacts = self._engine.nlp_engine.process_text("", _LANGUAGE)

    def find(self, text: str) -> list[Span]:
        """Findings, the most trusted first."""
        results = self._engine.analyze(text, _LANGUAGE, score_threshold=0, nlp_artifacts=self._no_artifacts)
        results.sort(key=lambda result: (-result.score, result.start, -result.end, result.entity_type))
        return [Span(result.start, result.end, result.entity_type) for result in results]
