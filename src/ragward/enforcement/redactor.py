"""What one reader and one model get to see of a node."""

import re

from ragward.common.replies import Masking, Passage
from ragward.guards.pii.placeholders import MayReveal, PlaceholderMap
from ragward.guards.pii.spans import MarkedText
from ragward.policies.labels import Label
from ragward.policies.rights import Rights
from ragward.stores.nodes import Node


class Redactor:
    """One request's placeholders, under the reader's `reveal` rights."""

    def __init__(self, rights: Rights) -> None:
        self.rights = rights
        self.placeholders = PlaceholderMap()

    def learn(self, nodes: list[Node]) -> None:
        for node in nodes:
            for part in (node.title, node.heading, node.body):
                self.placeholders.learn(part, self._may_reveal(node.label))

    def masked(self, text: MarkedText, label: Label) -> str:
        """For models and the audit log: every value is a placeholder."""
        return self.placeholders.mask_stored(text, self._may_reveal(label))

    def masked_node(self, node: Node) -> str:
        path = " > ".join(self.masked(part, node.label) for part in (node.title, node.heading) if part.text)
        return f"{path}\n{self.masked(node.body, node.label)}"

    def shown(self, text: MarkedText, label: Label) -> str:
        """For the reader."""
        return self.placeholders.show_stored(text, self._may_reveal(label))

    def passage(self, node: Node) -> Passage:
        return Passage(
            document_id=node.document_id,
            title=self.shown(node.title, node.label),
            heading=self.shown(node.heading, node.label),
            text=self.shown(node.body, node.label),
            page=node.page,
            collection=node.label.collection,
            sensitivity=node.label.sensitivity,
        )

    def masking(self) -> Masking:
        counts = self.placeholders.counts()
        return Masking(replaced=counts.masked, withheld=counts.withheld)

    def _may_reveal(self, label: Label) -> MayReveal:
        return lambda entity: self.rights.may(f"reveal:{entity}", label)


def unnumbered(placeholder: re.Match[str]) -> str:
    """`<PERSON_2>` as `<PERSON>`, which nothing restores."""
    return f"{placeholder[0].rpartition('_')[0]}>"
