"""The steps of a scan."""

from collections.abc import Collection, Container, Mapping, Sequence

import regex

from ragward.guards.pii.analyzer import Analyzer, SpanRecognizer
from ragward.guards.pii.contacts import with_owners
from ragward.guards.pii.formats import format_finders
from ragward.guards.pii.names import NameFinder
from ragward.guards.pii.numbers import NumberFinder, cards
from ragward.guards.pii.overlaps import Claims
from ragward.guards.pii.phrases import Phrases
from ragward.guards.pii.plain import PlainText, spaced
from ragward.guards.pii.rules import PatternRule
from ragward.guards.pii.scripts import NON_LATIN_LETTER, in_other_scripts
from ragward.guards.pii.secrets import secret_finders
from ragward.guards.pii.settings import PiiSettings
from ragward.guards.pii.spans import MarkedText, Span
from ragward.inference.models import Models
from ragward.policies.vocabulary import ENTITIES


class Scanner:
    def __init__(self, models: Models, settings: PiiSettings) -> None:
        finders = _finders(models.tagger.vocabulary, models.settings.languages, settings)
        self._analyzer = Analyzer(finders, ENTITIES | settings.custom_entities)
        self._names = NameFinder(models.tagger, models.token_classifier)
        self._allowed = _phrases({"": settings.allow})

    def scan(self, documents: Sequence[Sequence[str]]) -> list[list[MarkedText]]:
        views = {text: PlainText(text) for texts in documents for text in texts}
        found = {text: self._analyzer.find(view.text) for text, view in views.items()}
        claimed = [{text: Claims(views[text].text, found[text]) for text in texts} for texts in documents]
        self._names.claim([list(document.values()) for document in claimed])
        marked = []
        for texts, document in zip(documents, claimed, strict=True):
            _spread(document.values())
            own = {text: self._marked(text, views[text], claims) for text, claims in document.items()}
            marked.append([own[text] for text in texts])
        return marked

    def _marked(self, text: str, view: PlainText, claims: Claims) -> MarkedText:
        return MarkedText(
            text, tuple(map(view.in_original, with_owners(view.text, self._not_allowed(claims))))
        )

    def _not_allowed(self, claims: Claims) -> list[Span]:
        """A span stays, whole, unless allowed values cover all its letters and digits."""
        allowed = Claims(claims.text, self._allowed.find(claims.text))
        return [span for span in claims.spans() if allowed.take(span)]


def _finders(
    words: Container[str], languages: Collection[str], settings: PiiSettings
) -> list[SpanRecognizer]:
    """The most certain first."""
    numbers = NumberFinder(languages)
    return [
        *secret_finders(words),
        *map(_in_any_script, format_finders()),
        SpanRecognizer(numbers.wrapped, r"[\d) -]\n[ \t>]*\d"),
        SpanRecognizer(cards, r"\d{4}"),
        *(
            SpanRecognizer(PatternRule(entity, regex.compile(pattern)).find)
            for entity, patterns in sorted(settings.patterns.items())
            for pattern in patterns
        ),
        SpanRecognizer(numbers.find, r"\d"),
        SpanRecognizer(_phrases(settings.deny).find),
        *([SpanRecognizer(settings.recognizer_file.find)] if settings.recognizer_file else []),
        *([SpanRecognizer(in_other_scripts, NON_LATIN_LETTER)] if set(languages) == {"en"} else []),
    ]


def _in_any_script(finder: SpanRecognizer) -> SpanRecognizer:
    return SpanRecognizer(lambda text: finder.find(spaced(text)), finder.hint)


def _phrases(lists: Mapping[str, Sequence[str]]) -> Phrases:
    phrases = Phrases()
    for entity, entries in sorted(lists.items()):
        for entry in entries:
            phrases.add(entry, entity)
    return phrases


def _spread(document: Collection[Claims]) -> None:
    """Mark a value wherever it recurs, since its label may stand beside it only once.

    One-word names are left to the name finder, which knows when Green is a colour.
    """
    found = Phrases()
    for claims in document:
        for span in claims.spans():
            value = claims.text[span.start : span.end]
            if span.type != "PERSON" or " " in value or regex.match(NON_LATIN_LETTER, value):
                found.add_detected(value, span.type)
    for claims in document:
        for span in found.find(claims.text):
            claims.take(span)
