"""The `[evaluation]` section."""

from pydantic import Field

from ragward.common.strict import StrictModel


class EvaluationSettings(StrictModel):
    tolerance: float = Field(
        0.02, ge=0, le=1, description="How far a measure's mean may fall before that is a regression."
    )
    judge: str | None = Field(
        None,
        description="The `[llms.<name>]` that grades answers in place of the local models. "
        "Unless it is the only one, it then writes no answers.",
    )
