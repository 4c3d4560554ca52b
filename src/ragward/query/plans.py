"""Who writes the answer, and from which passages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ragward.audit.request import RequestAudit
from ragward.common.errors import failing_as
from ragward.enforcement.retrieval import Asked, Found
from ragward.inference.llm import Message, Provider
from ragward.inference.models import Models
from ragward.policies.rights import Rights
from ragward.query.coverage import Coverage
from ragward.query.extractive.answerer import ExtractiveAnswerer
from ragward.query.extractive.quotes import Quote, compose
from ragward.query.prompts import answer_prompt
from ragward.stores.nodes import Node
from ragward.stores.retrieval.packing import pack

_MOST_PASSAGE_TOKENS = 2400  # more makes answers slower and no better
_TOKENIZER_MARGIN = 1.25  # we count with the embedder's tokenizer, and the model has its own


@dataclass(frozen=True)
class Plan:
    """One way to answer. Its texts hold placeholders."""

    question: str
    nodes: list[Node]
    passages: list[str]
    provider: Provider | None = None
    prompt: Sequence[Message] = ()
    quoted: str = ""  # the extractive answer, where there is no provider

    @property
    def answerer(self) -> str:
        return self.provider.name if self.provider else "extractive"


def may_receive(provider: Provider, node: Node, rights: Rights) -> bool:
    return not node.suspicious and rights.of(frozenset([provider.name])).may("receive", node.label)


@dataclass(frozen=True)
class Planner:
    models: Models
    providers: Sequence[Provider]

    def plans(self, asked: Asked, found: Found, instructions: str, trail: RequestAudit) -> list[Plan]:
        """To be tried in order. There are none when the sources do not cover the question."""
        nodes, rights = found.nodes, asked.view.rights
        sendable = {p: [node for node in nodes if may_receive(p, node, rights)] for p in self.providers}
        unrestricted = bool(sendable) and all(len(some) == len(nodes) for some in sendable.values())
        with trail.stage("coverage"), failing_as("answerer"):
            question, history = asked.searchable()
            # Where some passage may not be sent, the quotes tell whether the answer lies in it.
            quotes = [] if unrestricted else ExtractiveAnswerer(self.models).answer(question, history, nodes)
            needed = [nodes[quote.passage] for quote in quotes]
            able = [p for p, some in sendable.items() if some and all(node in some for node in needed)]
            if able and not quotes and not Coverage(self.models).is_plausible(question, history, nodes):
                return []
        with trail.stage("masking"):
            if able:
                return self._generative(asked, found, {p: sendable[p] for p in able}, instructions)
            return [_extractive(asked, nodes, quotes)] if quotes else []

    def _generative(
        self, asked: Asked, found: Found, sendable: dict[Provider, list[Node]], instructions: str
    ) -> list[Plan]:
        view, count = asked.view, found.embedder.count_tokens
        typed = [text.text for text in (asked.question, *asked.history)]
        overhead = sum(count([message["content"] for message in answer_prompt(instructions, "", typed, [])]))
        packed = {}
        for provider, nodes in sendable.items():
            room = (provider.settings.context_tokens - provider.settings.answer_tokens) / _TOKENIZER_MARGIN
            chosen = (
                pack(nodes, found.readable, min(int(room) - overhead, _MOST_PASSAGE_TOKENS), count)
                or nodes[:1]
            )
            # A neighbour can be above its hit, and only hits were charged to the budget.
            levels = {(node.document_id, node.label) for node in nodes}
            packed[provider] = [n for n in chosen if (n.document_id, n.label) in levels and not n.suspicious]
            view.learn(packed[provider])
        question, *history = map(view.placeholders.mask_typed, (asked.question, *asked.history))
        plans = []
        for provider, nodes in packed.items():
            passages = [view.masked_node(node) for node in nodes]
            plans.append(
                Plan(
                    question,
                    nodes,
                    passages,
                    provider,
                    answer_prompt(instructions, question, history, passages),
                )
            )
        return plans


def _extractive(asked: Asked, nodes: list[Node], quotes: list[Quote]) -> Plan:
    view, used = asked.view, sorted({quote.passage for quote in quotes})
    nodes = [nodes[place] for place in used]
    quotes = [replace(quote, passage=used.index(quote.passage)) for quote in quotes]
    view.learn(nodes)
    question = view.placeholders.mask_typed(asked.question)
    passages = [view.masked_node(node) for node in nodes]
    texts = [view.masked(nodes[q.passage].body.slice(q.start, q.end), nodes[q.passage].label) for q in quotes]
    return Plan(question, nodes, passages, quoted=compose(quotes, texts))
