"""Content that a legal hold keeps."""

from alembic import op
from sqlalchemy import JSON, Column, DateTime, Integer, Text

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "held_revisions",
        Column("document_id", Text, primary_key=True),
        Column("until", DateTime(timezone=True), primary_key=True),
        Column("revision", Integer, nullable=False),
        Column("content", JSON, nullable=False),
    )
