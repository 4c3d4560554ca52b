"""The `[faithfulness]` and `[limits]` sections."""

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


class LimitSettings(StrictModel):
    requests_per_minute: int = Field(120, ge=1, description="For each user, across all gateways.")
    question_characters: int = Field(4000, ge=1, description="The longest question or search query.")
    request_bytes: int = Field(5_000_000, ge=1024, description="The largest JSON request body.")
    concurrent_requests: int = Field(
        256, ge=1, description="Requests that one gateway holds at once. More are shed with 503."
    )
    budget_documents: int | None = Field(
        None,
        ge=1,
        description="Distinct documents at `budget_level` or above that a user may see in 24 hours.",
    )
    budget_level: str = Field("confidential", description="The lowest level that counts against the budget.")
