"""DeBERTa's attention to relative positions (He et al. 2021), as a bias on ordinary attention."""

import numpy as np

from ragward.inference.graphs.architectures import Config
from ragward.inference.graphs.builder import Array, GraphBuilder


def _buckets(distances: Array, count: int, farthest: int) -> Array:
    """Near distances keep their value; far ones share logarithmic buckets."""
    near = count // 2
    size = np.maximum(np.abs(distances), near)
    far = np.ceil(np.log(size / near) / np.log((farthest - 1) / near) * (near - 1)) + near
    return np.where(size <= near, distances, far * np.sign(distances)).astype(np.int64)


class RelativePositions:
    """Scores each token against every distance, then shears the rows so that columns are tokens.

    The shear is two slices, which cost far less than gathering each score by its index.
    """

    def __init__(self, graph: GraphBuilder, config: Config, embeddings: Array, length: str) -> None:
        self._graph, self._length = graph, length
        self._heads = config["num_attention_heads"]
        self.scale = float((3 * config["hidden_size"] / self._heads) ** -0.5)
        span, window = config["position_buckets"], config["max_position_embeddings"]
        self._embeddings = embeddings[: 2 * span]
        farthest = config.get("max_relative_positions", -1)
        buckets = _buckets(np.arange(window - 1, -window - 1, -1), span, farthest if farthest > 0 else window)
        op = graph.op
        needed = op("Sub", [window], length), op("Add", [window], length)
        self._key_rows = op("Slice", np.clip(span + buckets, 0, 2 * span - 1), *needed)
        self._query_rows = op("Slice", np.clip(span - buckets, 0, 2 * span - 1), *needed)
        self._start = op("Sub", length, [1])
        self._sheared = op("Concat", [0, 0], length, [-1], axis=0)

    def bias(self, query: str, key: str, to_query: tuple[Array, Array], to_key: tuple[Array, Array]) -> str:
        from_query = self._scores(query, to_key, self._key_rows)
        from_key = self._scores(key, to_query, self._query_rows)
        return self._graph.op("Add", from_query, self._graph.op("Transpose", from_key, perm=[0, 1, 3, 2]))

    def _scores(self, tokens: str, projection: tuple[Array, Array], rows: str) -> str:
        op = self._graph.op
        matrix, offset = projection
        table = (self._embeddings @ matrix + offset) * np.float32(self.scale)
        positions = op("Gather", table.reshape(len(table), self._heads, -1).swapaxes(0, 1), rows, axis=1)
        heads = op("Transpose", op("Reshape", tokens, [0, 0, self._heads, -1]), perm=[0, 2, 1, 3])
        flat = op("Reshape", op("FusedMatMul", heads, positions, transB=1), [0, 0, -1])
        sheared = op("Reshape", op("Slice", flat, self._start, [-1], [2]), self._sheared)
        return op("Slice", sheared, [0], self._length, [3])
