"""How an organisation extends the intent classifier."""

from pathlib import Path

from pydantic import Field

from ragward.common.strict import StrictModel


class IntentSettings(StrictModel):
    examples: Path | None = Field(
        None, description="A YAML file of your own example questions, listed under each intent's name."
    )
