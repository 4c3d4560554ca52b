import pytest

from ragward.common.errors import RagwardError
from ragward.common.files import parse_yaml
from ragward.gateway.settings import load_settings
from tests.support.documents import content_of

YAML = "collection: hr\nreaders: [a, b]\ndenied:\n  - group:temps\ntags:\n  region: eu\n"
TOML = '[pii]\nallow = ["a", "b"]\n'
INVISIBLE = {"\xa0": "no-break space", "\u200b": "zero width space", "\u3000": "ideographic space"}


def with_each_space_as(character, text):
    return [text[:place] + character + text[place + 1 :] for place, it in enumerate(text) if it == " "]


@pytest.mark.parametrize(("character", "name"), INVISIBLE.items())
def test_a_look_alike_of_any_space_is_named(character, name, tmp_path):
    for text in with_each_space_as(character, YAML):
        with pytest.raises(RagwardError, match=name):
            parse_yaml(text, "access.yaml")
    for text in [*with_each_space_as(character, TOML), TOML + character]:
        (tmp_path / "ragward.toml").write_text(text, "utf-8")
        with pytest.raises(RagwardError, match=name):
            load_settings(tmp_path, {})


def test_prose_keeps_its_no_break_spaces():
    text = "a: Combien de jours\xa0?\nb: '\xa0x'\nc: Is it paid?\xa0"
    assert parse_yaml(text, "golden.yaml") == {
        "a": "Combien de jours\xa0?",
        "b": "\xa0x",
        "c": "Is it paid?\xa0",
    }


@pytest.mark.parametrize("line", ["sensitivity:\xa0restricted", "sensitivity\xa0: restricted"])
def test_front_matter_keeps_its_sensitivity(line):
    assert content_of(f"---\ntitle: Pay\n{line}\n---\nText.", "a.md").declared_sensitivities == (
        "restricted",
    )
