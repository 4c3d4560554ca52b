"""What an organisation adds to the PII detector, and what it exempts."""

import re

from pydantic import Field, field_validator

from ragward.common.strict import StrictModel
from ragward.policies.vocabulary import ENTITIES

# The type of text that only looks like a placeholder.
LITERAL = "LITERAL"

_ENTITY_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,39}")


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

    @property
    def custom_entities(self) -> frozenset[str]:
        return frozenset({*self.patterns, *self.deny}) - ENTITIES

    @field_validator("patterns", "deny")
    @classmethod
    def _check_names(cls, lists: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        for name in lists:
            if not _ENTITY_NAME.fullmatch(name) or name == LITERAL:
                raise ValueError(f"{name[:40]!a} cannot name an entity; use capitals, as in EMPLOYEE_ID")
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
