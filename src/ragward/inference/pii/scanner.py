"""The steps of a scan."""

from collections.abc import Sequence
from typing import Any

from ragward.inference.pii.analyzer import Analyzer
from ragward.inference.pii.formats import format_finders
from ragward.inference.pii.overlaps import Claims
from ragward.inference.pii.plain import PlainText
from ragward.inference.pii.settings import PiiSettings
from ragward.inference.pii.spans import MarkedText
from ragward.policies.vocabulary import ENTITIES


class Scanner:
    def __init__(self, models: Any, settings: PiiSettings) -> None:
        self._analyzer = Analyzer(format_finders(), ENTITIES | settings.custom_entities)

    def scan(self, texts: Sequence[str]) -> list[MarkedText]:
        marked = []
        for text in texts:
            plain = PlainText(text)
            spans = Claims(plain.text, self._analyzer.find(plain.text)).spans()
            marked.append(MarkedText(text, tuple(map(plain.in_original, spans))))
        return marked
