"""What an organisation adds to the PII detector, and what it exempts."""

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field, field_validator

from ragward.common.strict import StrictModel
from ragward.guards.pii.spans import entity_name
from ragward.policies.vocabulary import ENTITIES

if TYPE_CHECKING:
    from ragward.guards.pii.recognizer_file import RecognizerFile


class PiiSettings(StrictModel):
    patterns: dict[str, tuple[str, ...]] = Field(
        default={},
        description="Regular expressions to mask, by entity name. A group named `value` narrows the match.",
    )
    deny: dict[str, tuple[str, ...]] = Field(
        default={}, description="Words and phrases to mask, by entity name. Case is ignored."
    )
    allow: tuple[str, ...] = Field(
        default=(), description="Values that are never masked, such as a product named like a person."
    )
    recognizers: Path | None = Field(
        default=None, description="A Presidio recognizer file (YAML) whose findings are masked too."
    )
    recognizer_threshold: float = Field(
        default=0,
        ge=0,
        le=1,
        description="The least score of a finding from that file, unless it sets its own.",
    )

    @cached_property
    def recognizer_file(self) -> "RecognizerFile | None":
        if self.recognizers is None:
            return None
        from ragward.guards.pii.recognizer_file import RecognizerFile  # Presidio is slow to import

        return RecognizerFile(self.recognizers, self.recognizer_threshold)

    @property
    def custom_entities(self) -> frozenset[str]:
        from_file = self.recognizer_file.entities if self.recognizer_file else ()
        return frozenset({*self.patterns, *self.deny, *from_file}) - ENTITIES

    @field_validator("patterns", "deny")
    @classmethod
    def _check_names(cls, lists: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        for name in lists:
            entity_name(name)
        return lists

    @field_validator("patterns")
    @classmethod
    def _check_patterns(cls, lists: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        import regex

        for name, patterns in lists.items():
            for number, pattern in enumerate(patterns, start=1):
                # TOML reads "\b" between double quotes as a backspace, and the pattern would never match.
                if "\b" in pattern:
                    raise ValueError(f"pattern {number} of {name} holds a backspace; put it in single quotes")
                try:
                    regex.compile(pattern)
                except regex.error as error:
                    raise ValueError(f"pattern {number} of {name} is not valid: {error}") from None
        return lists

    @field_validator("deny")
    @classmethod
    def _check_phrases(cls, lists: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        for name, phrases in lists.items():
            if not all(re.search(r"\w", phrase) for phrase in phrases):
                raise ValueError(f"an entry of {name} has no letter or digit; remove it or use a pattern")
        return lists
