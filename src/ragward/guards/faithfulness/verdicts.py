"""What the gate says about a segment and about a whole answer."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    passage: int  # an index into the passages, from 0
    text: str  # as the gate read it: without markup, and a table row under its column names
    quote: str = ""  # as the passage has it; empty for a heading


@dataclass(frozen=True)
class Verdict:
    text: str  # as it may be released: citations set, foreign links removed, white space kept
    is_claim: bool
    supported: bool  # true for what is no claim
    score: float  # 0 to 1; higher is better supported
    reason: str  # one of a few fixed phrases, safe to log
    borderline: bool = False  # close enough to the threshold for a second opinion
    evidence: tuple[Evidence, ...] = ()
    citations: tuple[int, ...] = ()  # the markers in `text`, from 1
    claim: str = ""  # the statement that was checked, without framing and with its pronoun resolved
    is_refusal: bool = False  # says only that the passages do not answer
    own_brackets: tuple[int, ...] = ()  # where in `text` a bracketed number is no marker
    stand_in: "Verdict | None" = None  # the source's own words, for when the claim is trimmed


@dataclass(frozen=True)
class AnswerReport:
    faithful: bool  # no claim is unsupported
    score: float  # that of the weakest claim
    claims: tuple[Verdict, ...]
    is_refusal: bool  # the answer declines, and claims nothing

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> "AnswerReport":
        every = tuple(verdicts)
        claims = tuple(verdict for verdict in every if verdict.is_claim)
        return cls(
            faithful=all(claim.supported for claim in claims),
            score=min((claim.score for claim in claims), default=1.0),
            claims=claims,
            is_refusal=not claims and any(verdict.is_refusal for verdict in every),
        )
