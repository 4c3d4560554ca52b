import json

import pytest

from ragward.common.errors import InvalidInputError
from ragward.evaluators.golden import GoldenQuestion, find_golden, golden_yaml, read_golden

YAML = (
    "- question: Où est le café?\n  user: NO\n  groups:\n  expected: 007\n  forbidden: [a, b]\n  answer: 5\n"
)
ROW = {
    "question": "Où est le café?",
    "user": "NO",
    "expected": ["007"],
    "forbidden": ["a", "b"],
    "answer": "5",
}
LINES = f"\n{json.dumps(ROW | {'groups': None, 'answer': 5}, ensure_ascii=False)}\n\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "text"), [("g.yaml", YAML), ("g.JSONL", LINES)], ids=["yaml", "lines"])
def test_a_set_reads_the_same_however_it_was_saved(tmp_path, name, text, encoding):
    (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    assert read_golden(tmp_path / name) == [GoldenQuestion(**ROW)]


def test_a_written_set_reads_back(tmp_path):
    questions = [GoldenQuestion(question="- a: b\n# c", user="null", expected=["1.0", "x: [y"], answer="yes")]
    (tmp_path / "g.yaml").write_text(golden_yaml(questions))
    assert read_golden(tmp_path / "g.yaml") == questions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "has no questions"),
        ("question: a\n", "expected a list"),
        ("- {question: a, user: u}", "question 1: it tests nothing"),
        ("- {question: a, user: u, expected: null, answer: ~}", "it tests nothing"),
        ("- {question: a, user: 'user:u', forbidden: x}", "bare names"),
        ("- {question: a, user: u, groups: ['group:g'], forbidden: x}", "bare names"),
        ("- {question: a, expected: x}", "user: Field required"),
        ("- {question: a, user: u, forbiden: x}", "did you mean 'forbidden'"),
        ("- {question: a, user: u, expected: x, forbidden: x}", "both expected and forbidden"),
        ("- {question: a, user: u, expected: x}\n" * 2, "question 2: .* given twice"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "g.yaml").write_text(text)
    with pytest.raises(InvalidInputError, match=message):
        read_golden(tmp_path / "g.yaml")


def test_two_default_sets_are_not_chosen_between(tmp_path):
    for name in ("golden.yaml", "golden.jsonl"):
        (tmp_path / name).touch()
    with pytest.raises(InvalidInputError, match="--golden"):
        find_golden(tmp_path)
