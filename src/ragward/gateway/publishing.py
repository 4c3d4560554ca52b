"""The workspace's `policy.csv`, and publishing it to the catalog."""

from dataclasses import dataclass
from pathlib import Path

from ragward.audit.events import Event, new_request_id
from ragward.audit.log import AuditLog
from ragward.common.digest import digest
from ragward.common.errors import InvalidInputError
from ragward.common.files import read_text
from ragward.gateway.settings import Settings
from ragward.policies.labels import Levels
from ragward.policies.policy import Policy
from ragward.policies.review import Difference, differences
from ragward.policies.vocabulary import ENTITIES
from ragward.stores import outbox
from ragward.stores.database import Database
from ragward.stores.documents import Documents
from ragward.stores.snapshots import Snapshots, publish_policy
from ragward.stores.tables import CATALOG_LOCK
from ragward.stores.versions import list_versions


def checked_policy(text: str, settings: Settings, name: str = "policy.csv") -> Policy:
    return Policy(text, Levels(settings.policy.levels), {*ENTITIES, *settings.pii.custom_entities}, name)


@dataclass(frozen=True)
class Policies:
    file: Path
    settings: Settings
    database: Database
    snapshots: Snapshots
    audit: AuditLog

    def is_published(self) -> bool:
        """Whether the file and the levels in the settings are those in force. A replica may have no file."""
        if not self.file.exists():
            return True
        if not self.snapshots.has_policy():
            return False
        current = self.snapshots.current()
        try:
            return (read_text(self.file), self.settings.policy.levels) == (
                current.policy_text,
                current.policy.levels.names,
            )
        except InvalidInputError:
            return False

    def publish_file(self, actor: str) -> int:
        return self.publish(read_text(self.file), actor)

    def publish(self, text: str, actor: str) -> int:
        """Binds the next request on every gateway."""
        policy = checked_policy(text, self.settings)
        with self.database.write(CATALOG_LOCK) as connection:
            version = publish_policy(connection, text, policy.levels)
            if self.settings.models.remote_embedder:  # it may now receive what it has not embedded
                for index_version in list_versions(connection):
                    outbox.enqueue_all(connection, index_version.number)
            facts = {"policy_version": version, "digest": digest(text), "rules": len(policy.rules)}
            self.audit.append_in(
                connection, [Event("policy", actor, new_request_id(), "published", facts=facts)]
            )
        return version

    def diff(self, text: str) -> list[Difference]:
        """What publishing `text` would change. It names documents of every label, so callers must filter."""
        stored = Documents(self.database).all()
        labelled = ((d.id, d.label, d.acl) for d in stored if d.label and not d.quarantine)
        return differences(self.snapshots.current().policy, checked_policy(text, self.settings), labelled)
