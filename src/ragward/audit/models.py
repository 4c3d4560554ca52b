"""Audit records of which local models are in use."""

import json
from collections.abc import Mapping
from typing import Any

from sqlalchemy import select

from ragward.audit.events import Event, new_request_id
from ragward.audit.log import AuditLog
from ragward.audit.tables import entries, records
from ragward.audit.vault import PART

_ACTOR = "operator:models"


def record_model(audit: AuditLog, facts: Mapping[str, Any]) -> None:
    """Unless the latest record for its role says the same. It is queued ahead of any use of the model."""
    latest = (
        select(records.c.body)
        .join(entries, entries.c.seq == records.c.seq)
        .where(entries.c.actor == _ACTOR, entries.c.kind == "model")
        .order_by(entries.c.seq.desc())
    )
    earlier = (json.loads(row.body)["facts"] for row in audit.database.rows(latest.limit(100), PART))
    if next((it for it in earlier if it["role"] == facts["role"]), None) != facts:
        # Not waited for: a model can be opened inside a write transaction.
        audit.submit(Event("model", _ACTOR, new_request_id(), facts=facts))
