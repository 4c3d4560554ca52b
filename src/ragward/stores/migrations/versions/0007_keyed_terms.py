"""Keyed terms for personal data, each index's progress, and a new scan of metadata that holds identifiers."""

import json

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, LargeBinary, String, text

revision = "0007"
down_revision = "0006"

_IDENTIFIERS = frozenset(
    """BANK_ACCOUNT CREDIT_CARD CRYPTO IBAN_CODE MEDICAL_LICENSE MEDICAL_RECORD NATIONAL_ID PASSPORT SECRET
    UK_NHS US_DRIVER_LICENSE US_ITIN US_SSN""".split()  # noqa: SIM905
)


def upgrade() -> None:
    op.add_column("catalog_state", Column("term_key", LargeBinary))
    op.create_table(
        "keyed_terms",
        _version(),
        Column("hash", String(16), primary_key=True),
        Column("entity", String(40), primary_key=True),
        Column("label_key", String(32), primary_key=True),
        Column("document_key", String(32), primary_key=True, index=True),
    )
    op.create_table(
        "index_progress",
        _version(),
        Column("terms_version", Integer, nullable=False),
        Column("marker", BigInteger, nullable=False),
        Column("is_filling", Boolean, nullable=False),
    )
    _scan_again_for_metadata()


def _version() -> Column[int]:
    owner = ForeignKey("index_versions.number", ondelete="CASCADE")
    return Column("index_version", Integer, owner, primary_key=True)


def _scan_again_for_metadata() -> None:
    """Only the settings know the level to raise them to. A scan comes before anything is served."""
    connection = op.get_bind()
    stored = text("SELECT document_key, CAST(content AS TEXT) FROM contents")
    keys = [
        {"key": key}
        for key, content in connection.execute(stored.execution_options(yield_per=500))
        for value in json.loads(content)["metadata"].values()
        for marked in (value["list"] if isinstance(value, dict) else [value])
        if isinstance(marked, list) and any(entity in _IDENTIFIERS for *_, entity in marked[1])
    ]
    if keys:
        connection.execute(text("UPDATE documents SET detector = '' WHERE key = :key"), keys)
