"""The `[audit]` section."""

from pathlib import Path

from pydantic import Field, field_validator

from ragward.common.errors import InvalidInputError
from ragward.common.strict import StrictModel
from ragward.policies.principals import composed, parse_name


class AuditSettings(StrictModel):
    checkpoint_folder: Path = Field(
        default=Path("data/checkpoints"),
        description="Where signed checkpoints are written, relative to the workspace. "
        "Name storage that the gateway's administrators cannot rewrite.",
    )
    checkpoint_minutes: int = Field(
        default=15,
        ge=1,
        le=10_080,
        description="How often a server signs a checkpoint and applies retention.",
    )
    keep_text_days: int | None = Field(
        default=None,
        ge=1,
        le=36_500,
        description="Erase questions, prompts and answers after this many days.",
    )
    keep_records_days: int | None = Field(
        default=None, ge=1, le=36_500, description="Remove whole records after this many days."
    )
    held_users: tuple[str, ...] = Field(
        default=(), description="Legal hold: these names (`user:<id>`) are exempt from erasure and retention."
    )
    held_documents: tuple[str, ...] = Field(
        default=(),
        description="Legal hold: these document ids are exempt from erasure and retention, and their "
        "content is kept when it is replaced or deleted.",
    )

    @field_validator("held_users")
    @classmethod
    def _names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            parsed = tuple(parse_name(name, ("user", "operator")) for name in names)
        except InvalidInputError as error:
            raise ValueError(str(error)) from None
        if "everyone" in parsed:
            raise ValueError("name each user. To keep all records, remove the retention periods.")
        return parsed

    @field_validator("held_documents")
    @classmethod
    def _ids(cls, ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(composed(document_id.strip()) for document_id in ids)
