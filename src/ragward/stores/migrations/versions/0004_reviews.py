"""The review queue."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "reviews",
        Column("request_id", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("status", Text, index=True),
        Column("rating", Text),
        Column("created_at", DateTime(timezone=True), nullable=False),
        Column("announced", Boolean, nullable=False),
    )
