"""The steps of a scan."""

from collections.abc import Sequence

import regex

from ragward.inference.pii.addresses import AddressFinder
from ragward.inference.pii.analyzer import Analyzer, Finder
from ragward.inference.pii.formats import format_finders
from ragward.inference.pii.names import NameFinder
from ragward.inference.pii.numbers import NumberFinder
from ragward.inference.pii.overlaps import Claims
from ragward.inference.pii.phrases import Phrases
from ragward.inference.pii.plain import PlainText, fold
from ragward.inference.pii.rules import Rule
from ragward.inference.pii.scripts import NON_LATIN_LETTER, handles, names_in_other_scripts
from ragward.inference.pii.secrets import secret_finders
from ragward.inference.pii.settings import PiiSettings
from ragward.inference.pii.spans import MarkedText
from ragward.inference.pii.words import Words
from ragward.inference.token_classifier import TokenClassifier
from ragward.policies.vocabulary import ENTITIES


class Scanner:
    def __init__(self, classifier: TokenClassifier, settings: PiiSettings) -> None:
        words = Words(classifier._network.tokens._tokenizer.get_vocab())
        finders = [
            *secret_finders(),
            *_custom_finders(settings),
            *format_finders(),
            Finder(NumberFinder().find, r"\d\d|\d\w{0,2} \w{3}|[a-z] \d"),
            Finder(AddressFinder(words).find, r"\d|(?i:(?:corner|intersection|junction) of)"),
            Finder(handles, "@"),
            Finder(names_in_other_scripts, NON_LATIN_LETTER),
        ]
        self._analyzer = Analyzer(finders, ENTITIES | settings.custom_entities)
        self._names = NameFinder(classifier, words)
        self._allowed = frozenset(map(fold, settings.allow))

    def scan(self, texts: Sequence[str]) -> list[MarkedText]:
        plain = {text: PlainText(text) for text in texts}
        claims = {text: Claims(view.text, self._analyzer.find(view.text)) for text, view in plain.items()}
        document = list(claims.values())
        self._names.claim(document)
        _spread(document)
        marked = {
            text: MarkedText(
                text,
                tuple(
                    view.in_original(span)
                    for span in claims[text].spans()
                    if fold(view.text[span.start : span.end]) not in self._allowed
                ),
            )
            for text, view in plain.items()
        }
        return [marked[text] for text in texts]


def _custom_finders(settings: PiiSettings) -> list[Finder]:
    denied = Phrases()
    for entity, phrases in settings.deny.items():
        for phrase in phrases:
            denied.add(phrase, entity)
    rules = [
        Rule(entity, regex.compile(pattern)) for entity, each in settings.patterns.items() for pattern in each
    ]
    return [*(Finder(rule.find) for rule in rules), Finder(denied.find)]


def _spread(document: Sequence[Claims]) -> None:
    """Mark a value wherever it recurs, since its label may stand beside it only once."""
    found = Phrases()
    for claims in document:
        for span in claims.spans():
            value = claims.text[span.start : span.end]
            if span.type != "PERSON" or not value.istitle() or " " in value:  # lone names need their context
                found.add_detected(value, span.type)
    for claims in document:
        for span in found.find(claims.text):
            claims.take(span)
