"""Each node's language. The scan that comes before anything is served fills it in."""

from alembic import op
from sqlalchemy import Column, String

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("nodes", Column("language", String(3), nullable=False, server_default="und"))
