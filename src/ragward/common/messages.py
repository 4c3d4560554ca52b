"""Ragward's own words in the asker's language, from `messages.yaml`."""

from functools import cache
from pathlib import Path

from ragward.common.files import parse_yaml, read_text
from ragward.common.language import ENGLISH


def translate(english: str, language: str, **values: object) -> str:
    """With each `{name}` filled in. English stands in where the catalog has no translation."""
    message = english if language == ENGLISH else catalog().get(english, {}).get(language, english)
    return message.format(**values)


@cache
def catalog() -> dict[str, dict[str, str]]:
    return dict(parse_yaml(read_text(Path(__file__).with_name("messages.yaml")), "messages.yaml"))
