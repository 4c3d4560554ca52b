"""Which connector serves an address."""

from ragward.connectors.folder import LocalStorage
from ragward.connectors.s3 import S3Storage
from ragward.ingestion.storage import S3_SCHEME, Storage


def storage_for(address: str) -> Storage:
    return S3Storage() if address.startswith(S3_SCHEME) else LocalStorage()
