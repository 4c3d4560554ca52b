"""Names and labels that a person takes for one, and that the policy tells apart."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping


def folded(text: str) -> str:
    """Without case, width, spaces and punctuation."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\N{MINUS SIGN}", "-")
    return "".join(character for character in plain if unicodedata.category(character)[0] not in "PZC")


def look_alikes(places: Mapping[str, str]) -> Iterator[str]:
    """`places` says where each `kind:name` or `key=value` is written."""
    alike = defaultdict(list)
    for spelling in places:
        alike[folded(spelling)].append(spelling)
    for spellings in alike.values():
        if len(spellings) > 1:
            listed = " and ".join(f"{_shown(spelling)} ({places[spelling]})" for spelling in spellings[:5])
            yield f"{listed} differ only by case, width or punctuation, and do not match each other"


def _shown(text: str) -> str:
    """With an escape for each character that could pass for another."""
    return "".join(c if c.isalnum() and unicodedata.is_normalized("NFKC", c) else _escaped(c) for c in text)


def _escaped(character: str) -> str:
    is_plain = character.isascii() or unicodedata.category(character).startswith("M")
    return character if is_plain else ascii(character)[1:-1]
