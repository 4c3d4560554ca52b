"""An organisation's Presidio recognizer file. Presidio loads it; we run its patterns, since Presidio would
skip one that runs out of time, and needs spaCy to read context words.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import regex
from presidio_analyzer import PatternRecognizer, predefined_recognizers
from presidio_analyzer.recognizer_registry import RecognizerRegistryProvider

from ragward.common.errors import ConfigurationError
from ragward.common.files import parse_yaml, read_text
from ragward.guards.pii.rules import matches
from ragward.guards.pii.spans import Span, entity_name

# Ragward finds what these do, without their spaCy model or their download of the public suffix list.
_BUILT_IN = {f"{kind}Recognizer" for kind in ("Spacy", "Stanza", "Transformers", "Phone", "Email")}
_CONTEXT_WORDS, _CONTEXT_GAIN, _LEAST_WITH_CONTEXT = 5, 0.35, 0.4  # Presidio's defaults


class RecognizerFile:
    def __init__(self, path: Path, threshold: float) -> None:
        self.text, self._threshold = read_text(path), threshold
        try:
            self._patterns = [
                (
                    recognizer,
                    _entity(recognizer),
                    regex.compile(it.regex, recognizer.global_regex_flags or 0),
                    it.score,
                )
                for recognizer in _load(parse_yaml(self.text, str(path), typed=True))
                for it in recognizer.patterns
            ]
        except (ValueError, TypeError, KeyError, AttributeError, regex.error) as error:
            cause = " ".join(str(error.__cause__ or error).split())[:400]
            raise ConfigurationError(f"{path} is no usable Presidio recognizer file: {cause}") from None
        self.entities = frozenset(entity for _, entity, _, _ in self._patterns)

    def find(self, text: str) -> Iterator[Span]:
        for recognizer, entity, pattern, score in self._patterns:
            own = recognizer.score_thresholds or {}
            least = own.get(recognizer.supported_entities[0], own.get("default", self._threshold))
            for match in matches(pattern, text):
                if match[0] and (found := _score(recognizer, match, score)) and found >= least:
                    yield Span(*match.span(), entity)


def _load(file: Any) -> list[Any]:
    if not isinstance(file, dict) or not isinstance(file.get("recognizers"), list):
        raise ValueError("it has no list under `recognizers`.")
    entries = [{"name": it} if isinstance(it, str) else it for it in file["recognizers"]]
    entries = [it for it in entries if it.get("enabled", True) and _is_run(it)]
    # A text's language is not known, so every language that the file names applies to all texts.
    named = [
        it
        for entry in entries
        for it in entry.get("supported_languages") or [entry.get("supported_language")]
    ]
    languages = {it["language"] if isinstance(it, dict) else it or "en" for it in named}
    loaded = {"supported_languages": sorted(languages), **file, "recognizers": entries}
    provider = RecognizerRegistryProvider(registry_configuration=loaded) if entries else None
    return list(provider.create_recognizer_registry().recognizers) if provider else []


def _is_run(entry: dict[str, Any]) -> bool:
    """Decided before Presidio makes it, because some recognizers download a model or call a service."""
    name = entry.get("class_name") or entry.get("name")
    if entry.get("type") == "custom" or "patterns" in entry or "deny_list" in entry:
        return True
    if name not in _BUILT_IN and not issubclass(
        getattr(predefined_recognizers, str(name), object), PatternRecognizer
    ):
        raise ValueError(f"{name} is none of Presidio's pattern recognizers. Give it `enabled: false`.")
    return name not in _BUILT_IN


def _entity(recognizer: Any) -> str:
    return entity_name(re.sub(r"\W+", "_", recognizer.supported_entities[0]).upper())


def _score(recognizer: Any, match: regex.Match[str], score: float) -> float:
    is_valid = False if recognizer.invalidate_result(match[0]) else recognizer.validate_result(match[0])
    if is_valid is not None:
        return float(is_valid)
    before = " ".join(
        match.string[max(0, match.start() - 200) : match.start()].split()[-_CONTEXT_WORDS:]
    ).lower()
    in_context = score and any(word.lower() in before for word in recognizer.context or ())
    return max(score + _CONTEXT_GAIN, _LEAST_WITH_CONTEXT) if in_context else score
