"""An embedder behind an OpenAI-compatible endpoint. Callers mask what they give it."""

import os
from collections.abc import Sequence

import numpy as np
import openai

from ragward.common.errors import ConfigurationError, PartFailedError, failing_as
from ragward.inference.embedder import Embedder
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
        # With no key at all, the client would send OPENAI_API_KEY to whichever endpoint this is.
        key = os.environ.get(settings.api_key_env) if settings.api_key_env else "none"
        if not key:
            raise ConfigurationError(f"Set {settings.api_key_env} to the remote embedder's API key.")
        self._client = openai.OpenAI(
            base_url=settings.base_url, api_key=key, timeout=settings.timeout_seconds, max_retries=1
        )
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
            reply = self._client.embeddings.create(model=self._model, input=texts, encoding_format="float")
            by_index = {item.index: item.embedding for item in reply.data}
            vectors = np.array([by_index[index] for index in range(len(texts))], np.float32)
            _, width = vectors.shape
        if not width or self._dimensions not in (0, width) or not np.isfinite(vectors).all():
            raise PartFailedError(_PART, f"its vectors are empty, not finite or of a new size. {_REMEDY}")
        self._dimensions = width
        return vectors
