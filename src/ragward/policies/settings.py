"""The `[policy]` section."""

import re

from pydantic import Field, model_validator

from ragward.common.strict import StrictModel
from ragward.policies.labels import DEFAULT_LEVELS


class PolicySettings(StrictModel):
    levels: tuple[str, ...] = Field(
        DEFAULT_LEVELS, description="Sensitivity levels, lowest first. `policy apply` publishes them."
    )
    identifier_level: str = Field(
        "confidential", description="A node that holds an identifier or a secret is raised to this level."
    )

    @model_validator(mode="after")
    def _check_levels(self) -> "PolicySettings":
        well_formed = all(re.fullmatch(r"[\w -]+", level) and level == level.lower() for level in self.levels)
        if not well_formed or len(set(self.levels)) < len(self.levels):
            raise ValueError("levels must be distinct lower-case words")
        if self.identifier_level not in self.levels:
            raise ValueError(f"set identifier_level to one of the levels: {', '.join(self.levels)}")
        return self
