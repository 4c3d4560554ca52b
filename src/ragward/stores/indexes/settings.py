"""The `[index]` section."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from ragward.common.strict import StrictModel


class IndexSettings(StrictModel):
    backend: Literal["embedded", "weaviate", "pgvector"] = Field(
        default="embedded", description="Where search runs: `embedded` (LanceDB), `weaviate` or `pgvector`."
    )
    url: str | None = Field(
        default=None,
        repr=False,
        description="Weaviate's address; `https` turns on TLS for gRPC too. "
        "For pgvector, a PostgreSQL URL, if the index is not kept in `[database]`.",
    )
    grpc_host: str | None = Field(default=None, description="Weaviate's gRPC host, if not that of `url`.")
    grpc_port: int = Field(default=50051, ge=1, le=65535, description="Weaviate's gRPC port.")
    api_key_env: str | None = Field(
        default=None, description="The environment variable that holds Weaviate's API key."
    )
    ca_file: Path | None = Field(
        default=None,
        description="A PEM file of the authorities to trust for Weaviate, if not the usual ones.",
    )
    shards: int = Field(default=1, ge=1, le=256, description="Shards of each new Weaviate collection.")
    replicas: int = Field(
        default=1, ge=1, le=15, description="Copies of each shard of a new Weaviate collection."
    )
    timeout_seconds: float = Field(default=10, gt=0, description="How long a search may wait for a server.")

    @model_validator(mode="after")
    def _url_fits_backend(self) -> Self:
        if self.backend == "weaviate" and not _is_origin(self.url or ""):
            raise ValueError("weaviate needs a url with no path or password, such as http://127.0.0.1:8080")
        if self.backend == "weaviate" and self.ca_file and not str(self.url).startswith("https:"):
            raise ValueError("ca_file has no effect without TLS. Use an https url")
        if self.backend == "pgvector" and self.url and not self.url.startswith("postgresql"):
            raise ValueError("pgvector takes a url like postgresql+psycopg://..., or none to use [database]")
        if self.backend == "embedded" and self.url:
            raise ValueError('the embedded index has no url. Set backend = "weaviate" or "pgvector"')
        return self


def _is_origin(url: str) -> bool:
    try:
        parts = urlsplit(url)
        extras = parts.path.strip("/") or parts.query or parts.username or parts.password or parts.port == 0
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not extras
