"""Deciding which spellings are the same value."""

from collections.abc import Iterator
from dataclasses import dataclass

from ragward.guards.pii.phrases import Phrases
from ragward.guards.pii.plain import fold
from ragward.guards.pii.spans import LITERAL, Span
from ragward.policies.vocabulary import IDENTIFIER_ENTITIES

_CASE_MATTERS = frozenset({"SECRET", "CRYPTO", LITERAL})
_PUNCTUATION_IS_LAYOUT = IDENTIFIER_ENTITIES | {"PHONE_NUMBER"}


@dataclass(eq=False)
class Value:
    text: str
    type: str


def _key(text: str, entity: str) -> str:
    if entity in _CASE_MATTERS:
        return text
    if entity in _PUNCTUATION_IS_LAYOUT:
        return "".join(filter(str.isalnum, fold(text))) or text
    if entity == "PERSON" and text.count(",") == 1:
        surname, given = text.split(",")
        return fold(f"{given} {surname}")
    return fold(text)


class ValuePool:
    """Values that may share placeholders with each other."""

    def __init__(self) -> None:
        self._values: dict[str, Value] = {}
        self._by_surname: dict[str, list[Value]] = {}
        self._by_given_name: dict[str, list[Value]] = {}
        self._awaiting_full_name: dict[str, bool] = {}  # a lone name, and whether it was typed
        self._phrases = Phrases()

    def __bool__(self) -> bool:
        """Whether `find` could find anything."""
        return bool(self._phrases)

    def learn(self, text: str, entity: str) -> None:
        self._phrases.add_detected(text, entity)
        key = _key(text, entity)
        if key in self._values:
            value = self._values[key]
            if value.text.islower() and not text.islower() and _key(value.text, entity) == key:
                value.text = text  # an answer reads better with the document's capitals
        elif entity != "PERSON":
            self._values[key] = Value(text, entity)
        elif len(words := key.split()) > 1:
            self._values[key] = self._full_name(text, words[0], words[-1])

    def knows(self, text: str, entity: str) -> bool:
        return _key(text, entity) in self._values

    def find(self, text: str) -> Iterator[Span]:
        return self._phrases.find(text)

    def resolve(self, text: str, entity: str, *, typed: bool) -> Value:
        """The value that this spelling stands for. A lone name stands for the one full name that fits it."""
        key = _key(text, entity)
        if key not in self._values:
            # People ask by given name, but in a document it could be anyone's.
            fitting = self._by_surname.get(key) or (self._by_given_name.get(key, []) if typed else [])
            self._values[key] = fitting[0] if len(fitting) == 1 else Value(text, entity)
            if entity == "PERSON" and not fitting:
                self._awaiting_full_name[key] = typed
        return self._values[key]

    def _full_name(self, text: str, given: str, surname: str) -> Value:
        lone = given if surname not in self._awaiting_full_name else surname
        value = Value(text, "PERSON")
        if lone in self._awaiting_full_name and (lone == surname or self._awaiting_full_name[lone]):
            del self._awaiting_full_name[lone]
            value = self._values[lone]
            value.text = text
        self._by_surname.setdefault(surname, []).append(value)
        self._by_given_name.setdefault(given, []).append(value)
        return value
