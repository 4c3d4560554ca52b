"""What callers send."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from ragward.common.strict import StrictModel
from ragward.common.text import storable
from ragward.stores.filters import Filters
from ragward.stores.retrieval.settings import MOST_RESULTS

MOST_TURNS = 200


Text = Annotated[str, AfterValidator(storable)]
TopK = Annotated[int, Field(ge=1, le=MOST_RESULTS)]


class Turn(StrictModel):
    role: Literal["user", "assistant", "system"]
    content: Text

    @model_validator(mode="before")
    @classmethod
    def _bare_text_is_the_users(cls, turn: Any) -> Any:
        return {"role": "user", "content": turn} if isinstance(turn, str) else turn


class Query(StrictModel):
    question: Text
    history: Annotated[list[Turn], Field(max_length=MOST_TURNS)] | None = Field(
        None,
        description="The user's latest four turns are used. One that is longer than a question may be is "
        "left out, and the reply's `notice` says so.",
    )
    top_k: TopK | None = None
    filters: Filters | None = None

    @property
    def user_turns(self) -> list[str]:
        """Earlier answers are left out: they can hold text that a provider may not receive."""
        return [turn.content for turn in self.history or () if turn.role == "user"]


class Search(StrictModel):
    query: Text
    top_k: TopK | None = None
    filters: Filters | None = None
