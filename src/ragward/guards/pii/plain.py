"""Text as it looks on a screen: invisible characters gone, look-alike digits and dashes made plain."""

import unicodedata
from bisect import bisect_right
from dataclasses import replace

import regex

from ragward.guards.pii.spans import Span

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\x00]|\r(?=\n)")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー]")
_LOOK_ALIKE = regex.compile(r"(?V1)[[\p{Zs}\p{Nd}\p{Cs}\u2010-\u2013\u2212\u2019\uff01-\uff5e\r]--[ 0-9]]")


def _plain_character(match: regex.Match[str]) -> str:
    character = match[0]
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if "\uff01" <= character <= "\uff5e":
        return unicodedata.normalize("NFKC", character)
    if character in "\u2010\u2011\u2012\u2013\u2212":
        return "-"
    return {"\u2019": "'", "\r": "\n"}.get(character, " ")


class PlainText:
    def __init__(self, original: str) -> None:
        self.text = _LOOK_ALIKE.sub(_plain_character, _INVISIBLE.sub("", original))
        self._gaps = [match.start() - index for index, match in enumerate(_INVISIBLE.finditer(original))]

    def in_original(self, span: Span) -> Span:
        start = span.start + bisect_right(self._gaps, span.start)
        return replace(span, start=start, end=span.end + bisect_right(self._gaps, span.end - 1))


def spaced(text: str) -> str:
    """The text at the same length, with scripts that put no space around a number or an address blanked."""
    return text if text.isascii() else _UNSPACED.sub(" ", text)


def fold(value: str) -> str:
    """The form in which two spellings of one value compare equal."""
    if not value.isascii():
        value = unicodedata.normalize("NFKC", PlainText(value).text)
    return " ".join(value.casefold().split())
