"""A transformer encoder and its head, from safetensors to ONNX Runtime's fused operators."""

import re
from pathlib import Path

import numpy as np
from onnx import TensorProto
from safetensors.numpy import load_file

from ragward.inference.card import GRAPH, Task
from ragward.inference.graphs.architectures import ARCHITECTURES, Config, first_position
from ragward.inference.graphs.builder import WEIGHTS, Array, GraphBuilder
from ragward.inference.graphs.relative import RelativePositions

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_LEAST_GELU = -0.17


def write_graph(checkpoint: Path, config: Config, task: Task, target: Path, *, quantised: bool) -> None:
    weights = {_plain(name): array.astype(np.float32) for name, array in load_file(checkpoint).items()}
    with (target / WEIGHTS).open("wb") as file:
        graph = GraphBuilder(file, quantised=quantised)
        graph.save(target / GRAPH, _INPUTS, _Encoder(graph, config, weights).output(task))


def _plain(name: str) -> str:
    name = re.sub(r"^(bert|roberta|distilbert|deberta)\.", "", name)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


class _Encoder:
    def __init__(self, graph: GraphBuilder, config: Config, weights: dict[str, Array]) -> None:
        self._graph, self._config, self._weights = graph, config, weights
        self._names = ARCHITECTURES[config["model_type"]]
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._length = graph.op("Shape", "input_ids", start=1)
        self._mask = graph.op("Cast", "attention_mask", to=TensorProto.INT32)
        self._is_unpadded = graph.op(
            "Cast", graph.op("ReduceMin", self._mask, keepdims=0), to=TensorProto.BOOL
        )
        self._relative = self._relative_positions() if config["model_type"] == "deberta-v2" else None

    def output(self, task: Task) -> str:
        names, op = self._names, self._graph.op
        hidden = self._embed()
        count = self._config.get("num_hidden_layers") or self._config["n_layers"]
        for number in range(count):
            layer = f"{names.layer}.{number}."
            # A sequence's head reads only the first token.
            hidden = self._attend(hidden, layer, first_only=task == "sequence" and number == count - 1)
            matrix, bias = self._linear(layer + names.expand)
            expanded = op("Gelu", op("Add", *self._graph.products(hidden, matrix), bias))
            matrix, bias = self._linear(layer + names.contract)
            [contracted] = self._graph.products(expanded, matrix, least=_LEAST_GELU)
            hidden = self._add_and_norm(contracted, bias, hidden, layer + names.output_norm)
        if task == "sequence":
            pooled = op(names.pooler_activation, self._head(op("Squeeze", hidden, [1]), names.pooler))
            return self._head(pooled, names.classifier)
        if task == "embedding":
            return hidden
        return self._head(hidden, "classifier" if task == "token" else "qa_outputs")

    def _embed(self) -> str:
        op = self._graph.op
        total = self._graph.lookup(self._weights["embeddings.word_embeddings.weight"], "input_ids")
        if self._config.get("position_biased_input", True):
            positions = self._weights["embeddings.position_embeddings.weight"][first_position(self._config) :]
            total = op("Add", total, op("Slice", positions, [0], self._length, [0]))
        if (types := self._weights.get("embeddings.token_type_embeddings.weight")) is not None:
            total = op("Add", total, op("Gather", types, op("Min", "token_type_ids", [len(types) - 1])))
        return op("LayerNormalization", total, *self._norm("embeddings.LayerNorm"), epsilon=self._epsilon)

    def _attend(self, hidden: str, layer: str, *, first_only: bool) -> str:
        graph, op = self._graph, self._graph.op
        to_query, to_key, to_value = (self._linear(layer + name) for name in self._names.projections)
        query, key, value = graph.products(hidden, to_query[0], to_key[0], to_value[0])
        query, value, positions = op("Add", query, to_query[1]), op("Add", value, to_value[1]), []
        options = {"num_heads": self._config.get("num_attention_heads") or self._config["n_heads"]}
        if self._relative:  # elsewhere the key's bias adds the same to all of a query's scores
            key = op("Add", key, to_key[1])
            positions = [self._relative.bias(query, key, to_query, to_key)]
            options["scale"] = self._relative.scale
        if first_only:
            hidden, query = (op("Slice", it, [0], [1], [1]) for it in (hidden, query))
            positions = [op("Slice", it, [0], [1], [2]) for it in positions]

        def attention(mask: str) -> str:
            return op("MultiHeadAttention", query, key, value, "", mask, *positions, **options)

        # Without a mask, ONNX Runtime has a faster kernel.
        context = graph.either(self._is_unpadded, lambda: attention(""), lambda: attention(self._mask))
        matrix, bias = self._linear(layer + self._names.attention_output)
        [attended] = graph.products(context, matrix)
        return self._add_and_norm(attended, bias, hidden, layer + self._names.attention_norm)

    def _add_and_norm(self, value: str, bias: Array, residual: str, norm: str) -> str:
        total = self._graph.op("Add", self._graph.op("Add", value, bias), residual)
        return self._graph.op("LayerNormalization", total, *self._norm(norm), epsilon=self._epsilon)

    def _head(self, value: str, linear: str) -> str:
        matrix, bias = self._linear(linear)
        return self._graph.op("Add", self._graph.op("MatMul", value, matrix), bias)

    def _relative_positions(self) -> RelativePositions:
        table = self._weights["encoder.rel_embeddings.weight"]
        centred = table - table.mean(axis=1, keepdims=True)
        gain, bias = self._norm("encoder.LayerNorm")
        normed = centred / np.sqrt(centred.var(axis=1, keepdims=True) + self._epsilon) * gain + bias
        return RelativePositions(self._graph, self._config, normed, self._length)

    def _linear(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"].T, self._weights[f"{name}.bias"]

    def _norm(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
