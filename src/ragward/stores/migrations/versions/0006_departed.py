"""Access changes that outlive their document."""

from alembic import op
from sqlalchemy import JSON, Column, String

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "departed",
        Column("document_key", String(32), primary_key=True),
        Column("grounds", JSON, nullable=False),
    )
