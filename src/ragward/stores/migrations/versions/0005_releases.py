"""A count of index versions, so that a pruned one's number is never given again."""

from alembic import op
from sqlalchemy import Column, Integer

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("catalog_state", Column("last_index", Integer, nullable=False, server_default="0"))
    op.execute("UPDATE catalog_state SET last_index = (SELECT coalesce(max(number), 0) FROM index_versions)")
