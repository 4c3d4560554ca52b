"""Browser sessions and suspensions."""

from alembic import op
from sqlalchemy import BigInteger, Column, LargeBinary, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "suspensions",
        Column("user_id", Text, primary_key=True),
        Column("since", BigInteger, nullable=False),
    )
    op.create_table(
        "browser_sessions",
        Column("id", Text, primary_key=True),
        Column("user_id", Text, nullable=False),
        Column("sealed", LargeBinary, nullable=False),
        Column("expires_at", BigInteger, nullable=False, index=True),
        Column("renewing_until", BigInteger, nullable=False),
    )
