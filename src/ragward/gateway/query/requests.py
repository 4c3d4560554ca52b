"""What callers send."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ragward.common.strict import StrictModel
from ragward.stores.filters import Filters
from ragward.stores.retrieval.settings import MOST_RESULTS

MOST_TURNS = 200


def _unicode(text: str) -> str:
    # JSON can spell half a surrogate pair, which nothing downstream can encode.
    return text.encode(errors="replace").decode().replace("\x00", " ")


Text = Annotated[str, AfterValidator(_unicode)]
TopK = Annotated[int, Field(ge=1, le=MOST_RESULTS)]


class Turn(StrictModel):
    role: Literal["user", "assistant", "system"]
    content: Text


class Query(StrictModel):
    question: Text
    history: Annotated[list[Turn], Field(max_length=MOST_TURNS)] | None = None
    top_k: TopK | None = None
    filters: Filters | None = None


class Search(StrictModel):
    query: Text
    top_k: TopK | None = None
    filters: Filters | None = None
