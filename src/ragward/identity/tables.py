"""The tables of sign-in. Times are seconds since the epoch."""

from sqlalchemy import BigInteger, Column, LargeBinary, Table, Text

from ragward.stores.database import metadata

suspensions = Table(
    "suspensions",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("since", BigInteger, nullable=False),
)

browser_sessions = Table(
    "browser_sessions",
    metadata,
    Column("id", Text, primary_key=True),  # a keyed hash of the cookie
    Column("user_id", Text, nullable=False),
    Column("sealed", LargeBinary, nullable=False),  # the tokens, encrypted
    Column("expires_at", BigInteger, nullable=False, index=True),
    Column("renewing_until", BigInteger, nullable=False),
)
