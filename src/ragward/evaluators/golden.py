"""Golden sets: questions, who asks them, and what must and must not come back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from ragward.common.digest import digest
from ragward.common.errors import InvalidInputError
from ragward.common.files import parse_yaml, read_json_lines, read_text
from ragward.common.strict import StrictModel, validate

DEFAULT_FILES = ("golden.yaml", "golden.yml", "golden.jsonl")


def _optional(value: Any) -> Any:
    """YAML is read as text, its words for nothing included."""
    return None if value in ("", "~", "null") else value


def _listed(value: Any) -> Any:
    if _optional(value) is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


Word = Annotated[str, Field(min_length=1)]
OptionalText = Annotated[str | None, BeforeValidator(_optional)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_listed)]


class GoldenQuestion(StrictModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    id: OptionalText = None
    question: Word
    history: Words = ()  # the user's earlier turns
    user: Word
    groups: Words = ()
    expected: Words = ()
    forbidden: Words = ()
    answer: OptionalText = None

    @property
    def key(self) -> str:
        """Pairs it with its result in another run."""
        return self.id or digest(self.question, self.history, self.user, sorted(self.groups))[:10]

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not any(character.isalnum() for character in self.question):
            raise ValueError("the question has no words")
        if not (self.expected or self.forbidden or self.answer):
            raise ValueError("it tests nothing. Give `expected`, `forbidden` or `answer`")
        # A name that matches nobody would pass every `forbidden`.
        if self.user.startswith("user:") or any(name.startswith("group:") for name in self.groups):
            raise ValueError("`user` and `groups` take bare names: ann, not user:ann")
        if both := set(self.expected) & set(self.forbidden):
            raise ValueError(f"{min(both)[:80]!a} is both expected and forbidden. Keep one")
        return self


def find_golden(folder: Path) -> Path | None:
    found = [folder / name for name in DEFAULT_FILES if (folder / name).exists()]
    if len(found) > 1:
        raise InvalidInputError(f"{folder} has {found[0].name} and {found[1].name}. Choose with --golden.")
    return found[0] if found else None


def read_golden(path: Path) -> list[GoldenQuestion]:
    questions: dict[str, GoldenQuestion] = {}
    for where, row in _rows(path):
        question = validate(GoldenQuestion, row, where)
        if questions.setdefault(question.key, question) is not question:
            what = "id" if question.id else "question, from the same user,"
            raise InvalidInputError(f"{where}: this {what} is given twice. Keep one.")
    if not questions:
        raise InvalidInputError(f"{path} has no questions.")
    return list(questions.values())


def golden_yaml(questions: Iterable[GoldenQuestion]) -> str:
    rows = [question.model_dump(mode="json", exclude_defaults=True) for question in questions]
    return yaml.safe_dump(rows, sort_keys=False, allow_unicode=True, width=110)


def _rows(path: Path) -> Iterable[tuple[str, Any]]:
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return read_json_lines(path)
    rows = parse_yaml(read_text(path), str(path)) or []
    if not isinstance(rows, list):
        raise InvalidInputError(f"{path}: expected a list. Start each entry with `- question:`.")
    return [(f"{path} question {number}", row) for number, row in enumerate(rows, 1) if row]
