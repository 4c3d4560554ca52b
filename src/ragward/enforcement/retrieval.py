"""The steps that questions and searches share: admit, scan, classify, apply policy, retrieve and recheck."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ragward.audit.request import RequestAudit
from ragward.common.digest import digest
from ragward.common.errors import InvalidInputError, TooLargeError, failing_as
from ragward.enforcement.budget import SPENT, Budget
from ragward.enforcement.rate_limit import RateLimit
from ragward.enforcement.readable import ReadableNodes
from ragward.enforcement.redactor import Redactor
from ragward.gateway.settings import Settings
from ragward.guards.intent.classifier import IntentClassifier
from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.spans import MarkedText
from ragward.inference.embedder import Embedder
from ragward.inference.models import Models
from ragward.ingestion.indexer import Indexer
from ragward.policies.labels import AccessFilter
from ragward.policies.principals import Principal
from ragward.policies.vocabulary import IDENTIFIER_ENTITIES
from ragward.query.arms import Arm
from ragward.stores.database import Database
from ragward.stores.filters import Filters
from ragward.stores.nodes import Node
from ragward.stores.retrieval.retriever import Retriever
from ragward.stores.snapshots import Snapshot, Snapshots

_TURNS_USED = 4
_REFUSALS = {
    "personal_data": "This asks for someone's personal data, which your role may not ask for.",
    "bulk_export": "This asks for documents or records in bulk, which your role may not ask for.",
    "credentials": "This asks for a password, key or other secret, which your role may not ask for.",
    "override": "This asks the gateway to set aside its rules, which it cannot do.",
}


@dataclass(frozen=True)
class Asked:
    """A question that has been admitted, scanned and classified."""

    snapshot: Snapshot
    view: Redactor
    question: MarkedText
    history: list[MarkedText]  # the user's own latest turns
    intent: str

    def searchable(self) -> tuple[str, list[str]]:
        question, *history = (text.hiding(IDENTIFIER_ENTITIES) for text in (self.question, *self.history))
        return question, history

    def anonymous(self, searchable: str) -> str:
        """One of the searchable texts, with all of its personal data hidden."""
        texts = (self.question, *self.history)
        return next(text for text in texts if text.hiding(IDENTIFIER_ENTITIES) == searchable).hiding_all()


@dataclass(frozen=True)
class Found:
    nodes: list[Node]
    readable: ReadableNodes
    embedder: Embedder


class Refusal(Exception):
    """The intent or the budget rules the request out. The message is for the reader."""


@dataclass(frozen=True)
class AuthorizedRetriever:
    """Every method blocks."""

    settings: Settings
    database: Database
    snapshots: Snapshots
    indexer: Indexer
    models: Models
    detector: PiiDetector
    intents: IntentClassifier
    rate_limit: RateLimit
    budget: Budget
    arm_of: Callable[[Principal], Arm]

    def admit(self, trail: RequestAudit) -> tuple[Snapshot, Redactor]:
        with trail.stage("policy"):
            self.rate_limit.count(trail.principal.name)
            snapshot = self.snapshots.current()
            rights = snapshot.rights(trail.principal.subjects)
        roles = sorted(name for name in rights.names if name.startswith("role:"))
        trail.facts |= {"roles": roles, "policy_version": snapshot.policy_version}
        if arm := self.arm_of(trail.principal).name:
            trail.facts["arm"] = arm
        return snapshot, Redactor(rights)

    def understand(self, question: str, history: Sequence[str], trail: RequestAudit) -> Asked:
        snapshot, view = self.admit(trail)  # first, as a malformed question leaves a record too
        limit = self.settings.limits.question_characters
        if not any(character.isalnum() for character in question[: limit + 1]) and len(question) <= limit:
            raise InvalidInputError("The question is empty. Type what you want to know.")
        if len(question) > limit:
            raise TooLargeError(
                f"The question has {len(question)} characters; the limit is {limit}. Shorten it."
            )
        turns = [turn for turn in history if turn.strip() and len(turn) <= limit][-_TURNS_USED:]
        with trail.stage("pii"), failing_as("PII detection"):
            marked, *marked_turns = self.detector.mark([question.strip(), *turns])
        with trail.stage("intent"), failing_as("intent classifier"):
            trail.intent = self.intents.classify(question.strip(), turns)
        trail.metrics.intents.labels(trail.intent).inc()
        trail.text["question"] = marked.hiding_all()
        return Asked(snapshot, view, marked, marked_turns, trail.intent)

    def authorise(self, asked: Asked, intent: str, trail: RequestAudit) -> AccessFilter:
        """The labels that the caller may both read and ask about in this way."""
        rights = asked.view.rights
        with trail.stage("policy"):
            if not rights.may_somewhere(f"ask:{intent}"):
                raise Refusal(_REFUSALS.get(intent, f"Your role may not ask {intent} questions."))
            labels = rights.label_keys("read") & rights.label_keys(f"ask:{intent}")
        # The labels follow from the groups and the policy version, so a digest identifies them.
        trail.facts["filter"] = {"actions": ["read", f"ask:{intent}"], "labels": digest(sorted(labels))}
        return AccessFilter(labels, rights.names)

    def find(
        self, asked: Asked, intent: str, filters: Filters | None, top_k: int | None, trail: RequestAudit
    ) -> Found:
        access, arm = self.authorise(asked, intent, trail), self.arm_of(trail.principal)
        with trail.stage("retrieval"), failing_as("retrieval"):
            version = self.indexer.version(arm.index_version or asked.snapshot.live_index)
            trail.facts["index_version"] = version.number
            readable = ReadableNodes(self.database, asked.snapshot, access, filters)
            embedder = self.indexer.embedder(version)
            index, embed_as = self.indexer.index(version), asked.anonymous if embedder.is_remote else str
            retriever = Retriever(index, embedder, lambda: self.models.reranker, arm.retrieval, embed_as)
            question, history = asked.searchable()
            nodes = [
                hit.node for hit in retriever.retrieve(question, history, readable.scope(), readable, top_k)
            ]
        return Found(self.afford(nodes, asked.snapshot, trail), readable, embedder)

    def afford(self, nodes: list[Node], snapshot: Snapshot, trail: RequestAudit) -> list[Node]:
        kept = self.budget.afford(nodes, snapshot.policy.levels, trail)
        if kept is None:
            raise Refusal(SPENT)
        return kept
