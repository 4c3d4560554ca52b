"""How nodes are found. A change takes effect without ingesting again."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from ragward.common.strict import StrictModel

MOST_RESULTS = 100

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class RetrieverSettings(StrictModel):
    mode: Literal["hybrid", "vector", "keyword"] = Field(
        default="hybrid", description="Search by meaning (`vector`), by words (`keyword`), or by both."
    )
    keyword_weight: float = Field(
        default=0.6, gt=0, lt=1, description="The keyword search's share of a hybrid score."
    )
    rerank: int = Field(
        default=0,
        ge=0,
        le=MOST_RESULTS,
        description="How many of the best nodes the reranking model puts in order. 0 is off, but for "
        "[searches across languages](languages.md#search-and-quoted-answers).",
    )
    top_k: int = Field(
        default=8,
        ge=1,
        le=MOST_RESULTS,
        description="How many nodes a request gets unless it says otherwise.",
    )
    synonyms: tuple[Annotated[tuple[Phrase, ...], Field(min_length=2)], ...] = Field(
        default=(),
        description='Groups of words, phrases and acronyms that mean the same: `[["PTO", "annual leave"]]`.',
    )
