"""The `[faithfulness]` section."""

from typing import Literal

from pydantic import Field

from ragward.common.strict import StrictModel

Action = Literal["report", "trim", "hold", "block"]  # mildest first


class FaithfulnessSettings(StrictModel):
    actions: dict[str, Action] = Field(
        {},
        description="What happens to an answer with an unsupported claim, by the level of its passages: "
        "`trim` (the default), `block`, `hold` for review, or `report` only. The strictest applies.",
    )
    threshold: float | None = Field(
        None, ge=0, le=1, description="The score that a claim needs. By default the fitted one."
    )
    retry: bool = Field(False, description="Ask the LLM once more, telling it which claims failed.")
    judge: str | None = Field(
        None,
        description="The `[llms.<name>]` that gives a second opinion on borderline claims. "
        "Unless it is the only one, it then writes no answers.",
    )
