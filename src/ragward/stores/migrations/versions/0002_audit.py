"""The audit log."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, LargeBinary, Text

revision = "0002"
down_revision = "0001"


def _seq() -> Column[int]:
    return Column(
        "seq", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True, autoincrement=False
    )


def upgrade() -> None:
    op.create_table(
        "audit_records",
        _seq(),
        Column("body", Text, nullable=False),
        Column("hash", Text, nullable=False),
        Column("seal", Text, nullable=False),
        Column("erased", Text),
        Column("text", LargeBinary),
    )
    op.create_table(
        "audit_entries",
        _seq(),
        Column("time", BigInteger, nullable=False),
        Column("kind", Text, nullable=False),
        Column("actor", Text, nullable=False),
        Column("request_id", Text, nullable=False),
        Column("outcome", Text),
        Column("intent", Text),
    )
    op.create_index("audit_entries_by_actor", "audit_entries", ["actor", "seq"])
    op.create_index("audit_entries_by_request", "audit_entries", ["request_id"])
    op.create_table(
        "audit_mentions",
        _seq(),
        Column("position", Integer, primary_key=True, autoincrement=False),
        Column("document_id", Text, nullable=False),
        Column("label_key", Text, nullable=False),
        Column("sensitivity", Text, nullable=False),
        Column("shown_to", Text),
        Column("time", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("audit_mentions_by_document", "audit_mentions", ["document_id", "seq"])
    op.create_index("audit_mentions_by_reader", "audit_mentions", ["shown_to", "sensitivity", "time"])
    op.create_table(
        "audit_user_keys",
        Column("owner", Text, primary_key=True),
        Column("wrapped", LargeBinary, nullable=False),
    )
    op.create_table(
        "audit_signing_keys",
        Column("generation", Integer, primary_key=True, autoincrement=False),
        Column("public_key", Text, nullable=False),
        Column("endorsement", Text),
        Column("wrapped", LargeBinary),
    )
