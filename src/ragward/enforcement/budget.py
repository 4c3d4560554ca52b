"""A daily limit on distinct sensitive documents, against extraction by many small questions."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ragward.audit.events import Event
from ragward.audit.log import AuditLog
from ragward.audit.request import RequestAudit
from ragward.common.errors import BudgetSpentError
from ragward.policies.labels import Levels
from ragward.stores.nodes import Node


@dataclass(frozen=True)
class Budget:
    log: AuditLog
    documents: int
    level: str

    def afford(self, nodes: list[Node], levels: Levels, audit: RequestAudit) -> list[Node]:
        """The nodes that the user may still be shown. It refuses if the best one is past the budget."""
        counted = levels.names[levels.rank(self.level) :]
        if not any(node.label.sensitivity in counted for node in nodes):
            return nodes
        seen = self.log.distinct_documents(audit.actor, datetime.now(UTC) - timedelta(days=1), counted)
        spent, kept = len(seen) >= self.documents, []
        for node in nodes:
            if node.label.sensitivity in counted and len(seen) < self.documents:
                seen.add(node.document_id)
            if node.label.sensitivity not in counted or node.document_id in seen:
                kept.append(node)
        if spent and kept[:1] != nodes[:1]:
            facts = {"budget_documents": self.documents}
            self.log.append(Event("budget", audit.actor, audit.request_id, "refused", facts=facts))
            raise BudgetSpentError
        return kept
