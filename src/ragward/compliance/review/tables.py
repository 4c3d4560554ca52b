"""The state of each answer under review. Its text stays in the audit log, where erasure reaches it."""

from sqlalchemy import Boolean, Column, DateTime, Table, Text

from ragward.stores.database import metadata

REVIEWS_LOCK = "reviews"

reviews = Table(
    "reviews",
    metadata,
    Column("request_id", Text, primary_key=True),
    Column("kind", Text, nullable=False),  # held or feedback
    Column("status", Text, index=True),  # pending, approved, edited or rejected; null for a thumbs-up
    Column("rating", Text),
    Column("created_at", DateTime(timezone=True), nullable=False),
    Column("announced", Boolean, nullable=False),
)
