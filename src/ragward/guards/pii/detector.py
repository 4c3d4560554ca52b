"""Finding the personal data and secrets in texts."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ragward.common.digest import digest
from ragward.common.errors import failing_as
from ragward.guards.pii.rules import PART
from ragward.guards.pii.settings import PiiSettings
from ragward.guards.pii.spans import MarkedText
from ragward.policies.vocabulary import ENTITIES

if TYPE_CHECKING:
    from ragward.guards.pii.scanner import Scanner
    from ragward.inference.models import Models

# Raise it with every change to what is detected: stored documents are then scanned again.
RULES_VERSION = 3


class PiiDetector:
    """Thread-safe. Presidio and the name model load at the first `mark`."""

    def __init__(self, models: "Models", settings: PiiSettings) -> None:
        self._models, self._settings = models, settings
        self._scanner: Scanner | None = None
        self._loading = threading.Lock()
        self.entity_types = ENTITIES | settings.custom_entities

    @property
    def fingerprint(self) -> str:
        """Changes whenever the same text could be marked differently."""
        model = self._models.settings
        settings = self._settings.model_dump(mode="json", exclude_defaults=True)
        if self._settings.recognizer_file:
            settings["recognizers"] = self._settings.recognizer_file.text
        return digest(
            RULES_VERSION, model.token_classifier, model.quantised, sorted(model.languages), settings
        )

    def mark(self, texts: Sequence[str]) -> list[MarkedText]:
        """Mark texts that belong together: one document's parts, or one caller's question and history.

        A value found in one of them is marked in all. So never mix documents, or typed and stored text.
        """
        return self.mark_each([texts])[0]

    def mark_each(self, documents: Sequence[Sequence[str]]) -> list[list[MarkedText]]:
        """As `mark` on each, but faster, since the models get full batches."""
        with failing_as(PART):
            return self._loaded().scan(documents)

    def _loaded(self) -> "Scanner":
        with self._loading:
            if self._scanner is None:
                from ragward.guards.pii.scanner import Scanner

                self._scanner = Scanner(self._models, self._settings)
            return self._scanner
