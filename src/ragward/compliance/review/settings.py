"""The `[review]` section."""

from pydantic import Field

from ragward.common.strict import StrictModel, WebAddress


class ReviewSettings(StrictModel):
    webhook_url: WebAddress | None = Field(
        None,
        pattern=r"^https?://\S+$",
        repr=False,
        description="Gets a POST for each new item in the queue, with its id and kind and no content.",
    )
