"""The languages that the guards cover, and the `[guards]` section."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import Field

from ragward.common.language import ENGLISH, detect_language
from ragward.common.strict import StrictModel
from ragward.guards.pii.spans import MarkedText

_NOT_PROSE = re.compile(r"<[A-Z][A-Z0-9_]*>|(?<![!-~])[!-~]*(?:://|[_=@\\])[!-~]*|[\d|]+")
_PARAGRAPH_LETTERS = 60  # fewer do not outweigh the text around them


class GuardSettings(StrictModel):
    covered_languages_only: bool = Field(
        False,
        description="Keep passages and questions from LLMs and a remote embedder unless they are in English "
        "or in `[models] languages`. `ragward init` turns this on.",
    )


@dataclass(frozen=True)
class LanguageGuard:
    configured: tuple[str, ...] = (ENGLISH,)
    is_strict: bool = False  # `covered_languages_only`

    @property
    def covered(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.configured, ENGLISH]))

    def admits(self, language: str) -> bool:
        """Whether text in it may go to a provider. Elsewhere the guards miss personal data."""
        return not self.is_strict or language in self.covered

    def of_reply(self, asked_in: str) -> str:
        """Of Ragward's own words. Only a listed language counts, so an English workspace stays English."""
        return asked_in if asked_in in self.covered else ENGLISH

    def warning(self, languages: Iterable[str]) -> str | None:
        if not (others := sorted(set(languages).difference(self.covered))):
            return None
        effect = "is kept from LLMs" if self.is_strict else "can reach an LLM with personal data in clear"
        return (
            f"text in a language that the guards do not cover ({', '.join(others)}), which {effect}. "
            "Add it to [models] languages"
        )

    def of_document(self, sections: Sequence[MarkedText]) -> str:
        return detect_language(" ".join(_prose(it.slice(0, 1000)) for it in sections[:20]), self.covered)

    def detect(self, text: MarkedText, around: str | None = None) -> str:
        """Its language, or that of a paragraph that is not covered. `around` is its document's language."""
        prose = _prose(text)
        whole = detect_language(prose, [around, *self.covered] if around else self.covered)
        if whole not in self.covered or "\n\n" not in prose:
            return whole
        paragraphs = (
            it for it in prose.split("\n\n") if len(it.encode(errors="replace")) >= _PARAGRAPH_LETTERS
        )
        found = (detect_language(paragraph, self.covered) for paragraph in paragraphs)
        return next((language for language in found if language not in self.covered), whole)


def _prose(text: MarkedText) -> str:
    """Names, addresses, code and figures say nothing of the language around them."""
    characters = list(text.text)
    for span in text.spans:  # it keeps its length, since the detector marks much of a foreign paragraph
        characters[span.start : span.end] = " " * (span.end - span.start)
    return _NOT_PROSE.sub(" ", "".join(characters))
