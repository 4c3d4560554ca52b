"""The steps that questions and searches share: scan, classify and retrieve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ragward.common.errors import BudgetSpentError, InvalidInputError, TooLargeError, failing_as
from ragward.enforcement.access import RequestAccess
from ragward.enforcement.retrieval import AuthorizedRetriever
from ragward.guards.intent.classifier import IntentClassifier
from ragward.guards.pii.spans import MarkedText
from ragward.policies.principals import Principal
from ragward.policies.vocabulary import IDENTIFIER_ENTITIES
from ragward.query import wording
from ragward.query.arms import Arm
from ragward.stores.filters import Filters
from ragward.stores.nodes import Node

_TURNS_USED = 4


@dataclass(frozen=True)
class Question:
    text: MarkedText
    history: list[MarkedText]  # the user's own latest turns
    intent: str
    arm: Arm
    notice: str | None = None  # about the question itself

    def searchable(self) -> tuple[str, list[str]]:
        question, *history = (text.hiding(IDENTIFIER_ENTITIES) for text in (self.text, *self.history))
        return question, history


@dataclass(frozen=True)
class Found:
    nodes: list[Node] = field(default_factory=list)
    reader: AuthorizedRetriever | None = None
    refusal: str | None = None  # for the asker, where the intent or the budget rules the request out


@dataclass(frozen=True)
class Questions:
    """Every method blocks."""

    intents: IntentClassifier
    arm_of: Callable[[Principal], Arm]
    most_characters: int

    def understand(self, access: RequestAccess, text: str, history: Sequence[str] = ()) -> Question:
        audit, limit = access.audit, self.most_characters
        if len(text) > limit:
            raise TooLargeError(f"The question has {len(text)} characters; the limit is {limit}. Shorten it.")
        if not any(character.isalnum() for character in text):
            raise InvalidInputError("The question is empty. Type what you want to know.")
        # A long turn is not refused, as a frontend resends it with every later question; nor cut, as half
        # of a name or a number would escape the scan.
        said = [turn for turn in history if turn.strip()]
        turns = [turn for turn in said if len(turn) <= limit][-_TURNS_USED:]
        notice = None if turns == said[-_TURNS_USED:] else wording.long_turn(limit)
        marked, *marked_turns = access.scan_typed([text.strip(), *turns])
        with audit.stage("intent"), failing_as("intent classifier"):
            intent = self.intents.classify(text.strip(), turns)
        audit.note_question(marked.hiding_all(), intent)
        return Question(marked, marked_turns, intent, self.arm_of(audit.principal), notice)

    def retrieve(
        self, access: RequestAccess, question: Question, filters: Filters | None, top_k: int | None
    ) -> Found:
        if not access.may_ask(question.intent):
            return Found(refusal=wording.refusal(question.intent))
        if question.intent == "smalltalk":
            return Found()
        reader = access.read(f"ask:{question.intent}", filters)
        reader.index_version = question.arm.index_version
        try:
            return Found(
                reader.search([*question.history, question.text], question.arm.retrieval, top_k), reader
            )
        except BudgetSpentError as spent:
            return Found(refusal=str(spent))
