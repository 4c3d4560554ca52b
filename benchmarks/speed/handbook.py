"""How the speed benchmarks use the public handbook."""

from pathlib import Path

from ragward.common.files import parse_yaml, read_text
from ragward.policies.access import Access

OPEN_TO_ALL = Access(collection="handbook", sensitivity="internal", readers=["everyone"])
_QUESTIONS = Path(__file__).parents[1] / "data" / "handbook_questions.yaml"


def staff_questions() -> list[str]:
    """Distinct single questions that the handbook covers."""
    covered = parse_yaml(read_text(_QUESTIONS), _QUESTIONS.name)["covered"]
    return [question for question in covered if " // " not in question]
