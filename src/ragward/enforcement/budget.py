"""A daily limit on distinct sensitive documents, against extraction by many small questions."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ragward.audit.events import Event
from ragward.audit.log import AuditLog
from ragward.audit.request import RequestAudit
from ragward.enforcement.settings import LimitSettings
from ragward.policies.labels import Levels
from ragward.stores.nodes import Node

SPENT = "You have reached today's limit on sensitive documents. Try again tomorrow, or ask an administrator."


@dataclass(frozen=True)
class Budget:
    audit: AuditLog
    limits: LimitSettings

    def afford(self, nodes: list[Node], levels: Levels, trail: RequestAudit) -> list[Node] | None:
        """The nodes that the user may still be shown, or None if the best one is past the budget."""
        allowed = self.limits.budget_documents
        if allowed is None:
            return nodes
        counted = levels.names[levels.rank(self.limits.budget_level) :]
        if not any(node.label.sensitivity in counted for node in nodes):
            return nodes
        seen = self.audit.distinct_documents(
            trail.principal.name, datetime.now(UTC) - timedelta(days=1), counted
        )
        spent, kept = len(seen) >= allowed, []
        for node in nodes:
            if node.label.sensitivity in counted and len(seen) < allowed:
                seen.add(node.document_id)
            if node.label.sensitivity not in counted or node.document_id in seen:
                kept.append(node)
        if spent and kept[:1] != nodes[:1]:
            facts = {"budget_documents": allowed}
            self.audit.append(Event("budget", trail.principal.name, trail.request_id, "refused", facts=facts))
            return None
        return kept
