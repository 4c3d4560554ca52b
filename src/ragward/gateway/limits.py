"""The `[limits]` section."""

from pydantic import Field

from ragward.common.strict import StrictModel


class LimitSettings(StrictModel):
    requests_per_minute: int = Field(120, ge=1, description="For each user, across all gateways.")
    question_characters: int = Field(
        4000, ge=1, description="The longest question or search query. A longer earlier turn is left out."
    )
    request_bytes: int = Field(5_000_000, ge=1024, description="The largest JSON request body.")
    body_seconds: float = Field(
        20, gt=0, description="How long a body may take to arrive, plus a second for each 10 kB that has."
    )
    concurrent_requests: int = Field(
        256,
        ge=1,
        description="Signed-in requests that one gateway holds at once. More are shed with 503. "
        "The last fifth is kept for users who hold few.",
    )
    budget_documents: int | None = Field(
        None,
        ge=1,
        description="Distinct documents at `budget_level` or above that a user may see in 24 hours.",
    )
    budget_level: str = Field("confidential", description="The lowest level that counts against the budget.")
