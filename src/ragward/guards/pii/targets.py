"""The personal data and secrets in links' targets, however an address spells them."""

import base64
import html
import unicodedata
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

import regex

from ragward.guards.pii.plain import fold
from ragward.guards.pii.spans import MarkedText

_WORD = regex.compile(r"\p{Han}|\d+|\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{Lo}+")
_ENTITY = regex.compile(r"&#?\w+;")
_ORIGIN = regex.compile(r"(?i)^(?:https?://)?[^/?#]*")
_BASE64 = regex.compile(r"(?<![\w-])[\w-]{12,}+", regex.ASCII)
_MOST_ENCODINGS = 4  # a redirector encodes an address again
_MOST_WORDS = 12  # of one value
_SHORTEST_VALUE = 5
_SHORTEST_NAME = 3


def decoded(target: str) -> str:
    for _ in range(_MOST_ENCODINGS):
        if (plainer := unquote(_ENTITY.sub(lambda entity: html.unescape(entity[0]), target))) == target:
            break
        target = plainer
    return target


def in_words(target: str) -> str:
    """`/staff/janeDoe%2Dcv` as `Staff Jane Doe Cv`."""
    return " ".join(_WORD.findall(decoded(target))).title()


class Targets:
    """`texts` are scanned apart from the document, or a false find in an address would spread over it."""

    def __init__(self, targets: Iterable[str]) -> None:
        self._forms = {target: (decoded(target), _as_fields(target), _as_names(target)) for target in targets}
        self.texts = list(dict.fromkeys(text for some in self._forms.values() for text in some))

    def kinds(self, marked: Iterable[MarkedText], document: Iterable[MarkedText]) -> dict[str, set[str]]:
        """For each target: what was `marked` in its texts, and which of the document's values it repeats."""
        if not self._forms:
            return {}
        spans = {text.text: text.spans for text in marked}
        known: dict[str, set[str]] = {}
        shown: set[str] = set()
        for text in document:
            shown.update(_whole_words(text.hiding_all()))
            for span in text.spans:
                for key in _keys(text.text[span.start : span.end], span.type):
                    known.setdefault(key, set()).add(span.kind)

        def kinds(whole: str, fields: str, names: str) -> Iterator[str]:
            # `github` or `paid-parental-leave` can read as a name. Words that the text shows reveal nothing.
            for text in (whole, fields):
                for span in spans[text]:
                    words = _whole_words(text[span.start : span.end])
                    yield from [span.kind] * (span.type != "PERSON" or not shown.issuperset(words))
            for span in (span for span in spans[names] if span.type == "PERSON"):
                words = _whole_words(names[span.start : span.end])
                yield from [span.kind] * (len(words) > 1 and not shown.issuperset(words))
            if known:
                yield from (kind for run in _runs(f"{whole} {fields}") for kind in known.get(run, ()))

        return {target: set(kinds(*some)) for target, some in self._forms.items()}


def _as_fields(target: str) -> str:
    """`?phone=020+7946+0958` as `phone: 020 7946 0958`, and then any text that it has in Base64."""
    query = (whole := decoded(target)).partition("?")[2]
    fields = regex.sub(r"(?<=\w)\+", " ", regex.sub(r"[&;#?]", "\n", query)).replace("=", ": ")
    packed = (base64.urlsafe_b64decode(f"{it}==") for it in _BASE64.findall(whole) if len(it) % 4 != 1)
    return "\n".join([fields, *(it.decode() for it in packed if it.isascii() and it.decode().isprintable())])


def _as_names(target: str) -> str:
    parts = map(in_words, regex.split(r"[/?&=#]", _ORIGIN.sub("", decoded(target))))
    return ".\n".join(part for part in parts if " " in part and len(regex.findall(r"\d+", part)) < 3)


def _whole_words(text: str) -> list[str]:
    return regex.findall(r"[\p{L}\p{M}\d]+", text.lower())


def _words(text: str) -> list[str]:
    return [fold(it) for it in _WORD.findall(regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", text)))]


def _keys(value: str, entity: str) -> Iterator[str]:
    words = _words(value)
    if len(whole := "".join(words)) >= _SHORTEST_VALUE or not whole.isascii():
        yield whole
    if entity == "PERSON" and words:
        yield from (word for word in words if len(word) >= _SHORTEST_NAME)
        yield from {words[0][0] + words[-1], "".join(reversed(words))} if words[1:] else ()


def _runs(text: str) -> Iterator[str]:
    words = _words(text)
    for start in range(len(words)):
        for end in range(start + 1, min(start + _MOST_WORDS, len(words)) + 1):
            yield "".join(words[start:end])
