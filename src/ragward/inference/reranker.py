"""How well passages answer a question, by a cross-encoder."""

from collections.abc import Sequence

import numpy as np

from ragward.common.errors import ConfigurationError
from ragward.inference.network import Network
from ragward.inference.scheduler import Floats


class Reranker:
    def __init__(self, network: Network) -> None:
        if len(network.card.labels) > 1:
            raise ConfigurationError(
                f"{network.name} is no reranker: it gives several scores. Choose another for models.reranker."
            )
        self._network = network

    def score(self, query: str, passages: Sequence[str]) -> Floats:
        """The model's logit for each passage; higher is better."""
        tokens = self._network.tokens
        asked, *encodings = tokens.encode([query, *passages])
        logits = self._network.run([tokens.pair(asked.ids, passage.ids) for passage in encodings])
        return np.array([each[0] for each in logits], np.float32)
