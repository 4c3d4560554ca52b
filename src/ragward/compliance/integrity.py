"""The state of the chain, and proving it against the checkpoints in the workspace's folder."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from ragward.audit.checkpoints import Checkpoint, newest_checkpoint, read_checkpoints, save
from ragward.audit.log import AuditLog
from ragward.audit.report import VerificationReport
from ragward.audit.signer import Signer
from ragward.audit.tables import records
from ragward.audit.vault import PART
from ragward.audit.verify import verify
from ragward.compliance.filters import AuditFilters
from ragward.compliance.search import AuditSearch
from ragward.enforcement.auditor import Auditor


class Integrity:
    def __init__(self, log: AuditLog, home: Path) -> None:
        self._log = log
        self._folder = home / log.settings.checkpoint_folder

    def checkpoint(self) -> Checkpoint:
        """Sign the newest record, and keep the checkpoint in the folder."""
        checkpoint = Signer(self._log).checkpoint()
        save(checkpoint, self._folder)
        return checkpoint

    def verify(self, kept: Iterable[Checkpoint] = (), trusted: Collection[str] = ()) -> VerificationReport:
        ours = read_checkpoints([self._folder] if self._folder.is_dir() else [])
        return verify(self._log, [*ours, *kept], trusted)

    def state(self, auditor: Auditor) -> dict[str, Any]:
        ends = select(*(select(end(records.c.seq)).scalar_subquery() for end in (func.min, func.max)))
        [(first, last)] = self._log.database.rows(ends, PART)
        checkpoint = newest_checkpoint(self._folder)
        verified = AuditSearch(self._log, auditor).newest(AuditFilters(kind="verification"), 1)
        return {
            "first": first,
            "last": last,
            "checkpoint": checkpoint and {"seq": checkpoint.seq, "time": checkpoint.time},
            "verified": {"time": verified[0]["time"], "actor": verified[0]["actor"]} if verified else None,
            "public_keys": Signer(self._log).public_keys(),
        }
