"""An embedder behind an OpenAI-compatible endpoint. Callers mask what they give it."""

import os
import time
from collections.abc import Sequence
from typing import Any

import httpx2
import numpy as np

from ragward.common.errors import ConfigurationError, PartFailedError, failing_as
from ragward.common.outbound import UNTRUSTED, client_options, is_untrusted
from ragward.inference.embedder import Embedder
from ragward.inference.endpoint import headers_for, route
from ragward.inference.scheduler import Floats
from ragward.inference.settings import RemoteEmbedderSettings

_PART = "The remote embedder"
_REMEDY = "Check the endpoint, key and model in [models.remote_embedder]."
_TEXTS_PER_REQUEST = 32
_BYTES_PER_TOKEN = 3  # errs high for prose; the endpoint's tokenizer is not at hand


class RemoteEmbedder(Embedder):
    is_remote = True

    def __init__(self, id: str, model: str, settings: RemoteEmbedderSettings) -> None:
        super().__init__(id, settings.window)
        key = os.environ.get(settings.api_key_env, "").strip() if settings.api_key_env else "none"
        if not key or not key.isascii():
            raise ConfigurationError(f"Set {settings.api_key_env} to the remote embedder's API key.")
        self._url = route(settings.base_url, "embeddings")
        self._client = httpx2.Client(
            headers=headers_for(settings.base_url, {"Authorization": f"Bearer {key}"}, settings.headers_env),
            timeout=settings.timeout_seconds,
            **client_options(),
        )
        self._longest_pause = settings.timeout_seconds
        self._model = model
        self._dimensions = 0

    @property
    def dimensions(self) -> int:
        return self._dimensions or len(self.embed_query("dimensions"))

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [-(-len(text.encode(errors="replace")) // _BYTES_PER_TOKEN) for text in texts]

    def _embed(self, texts: Sequence[str], *, as_queries: bool) -> Floats:
        limit = self.window * _BYTES_PER_TOKEN
        cut = [text.encode(errors="replace")[:limit].decode(errors="ignore") or " " for text in texts]
        starts = range(0, len(cut), _TEXTS_PER_REQUEST)
        return np.concatenate([self._request(cut[start : start + _TEXTS_PER_REQUEST]) for start in starts])

    def _request(self, texts: list[str]) -> Floats:
        with failing_as(_PART, _REMEDY):
            items = self._post({"model": self._model, "input": texts, "encoding_format": "float"})
            # Gemini leaves out an index that is 0.
            by_index = {item.get("index") or 0: item for item in items}
            ordered = by_index if any(by_index) else items
            vectors = np.array([ordered[index]["embedding"] for index in range(len(texts))], np.float32)
            _, width = vectors.shape
        if not width or self._dimensions not in (0, width) or not np.isfinite(vectors).all():
            raise PartFailedError(_PART, f"its vectors are empty, not finite or of a new size. {_REMEDY}")
        self._dimensions = width
        return vectors

    def _post(self, body: dict[str, Any], *, may_retry: bool = True) -> Any:
        pause = 0.5
        try:
            response = self._client.post(self._url, json=body)
        except httpx2.TransportError as error:
            unreachable = f"is unreachable ({type(error).__name__}). {_REMEDY}"
            fault = UNTRUSTED if is_untrusted(error) else unreachable
        else:
            if response.is_success:
                return response.json()["data"]
            fault = f"answered HTTP {response.status_code}. {_REMEDY}"
            may_retry &= response.is_server_error or response.status_code in (408, 409, 429)
            if (asked := response.headers.get("retry-after", "")).isdecimal():
                pause = min(int(asked), self._longest_pause)
        if not may_retry:
            raise PartFailedError(_PART, f"it {fault}")
        time.sleep(pause)
        return self._post(body, may_retry=False)
