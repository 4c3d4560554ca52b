"""The `[chat]` section."""

from pydantic import Field

from ragward.common.strict import StrictModel


class ChatSettings(StrictModel):
    excerpt_levels: tuple[str, ...] | None = Field(
        None,
        description="Levels whose passages go into source events. A frontend stores them where no revocation "
        "reaches, so by default only the two lowest do.",
    )
