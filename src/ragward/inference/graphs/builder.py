"""Writes an ONNX graph, with its weights in a file that ONNX Runtime maps into memory."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]
WEIGHTS = "weights.bin"
_PAGE = 65536  # mapped offsets must be multiples of this on Windows
_FUSED = {"FusedMatMul", "MatMulIntegerToFloat", "MultiHeadAttention"}


def quantise_columns(matrix: Array) -> tuple[Array, Array]:
    """int8 weights, and a scale for each column.

    Without VNNI, x86 adds two neighbouring products of a byte and a weight in 16 bits, and saturates.
    Keeping the sizes of each pair's weights to a sum of 128 rules that out: 255 * 128 < 2**15.
    """
    sizes = np.abs(np.pad(matrix, ((0, len(matrix) % 2), (0, 0))))
    scales = np.maximum((sizes[0::2] + sizes[1::2]).max(axis=0), 1e-12) / 127
    return np.rint(matrix / scales).astype(np.int8), scales.astype(np.float32)


class GraphBuilder:
    """Values are names; an array given as an input becomes a constant."""

    def __init__(self, weights: BinaryIO, *, quantised: bool) -> None:
        self._weights = weights
        self._quantised = quantised
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = (f"v{number}" for number in itertools.count())

    def constant(self, array: Array) -> str:
        name = next(self._names)
        if array.nbytes < _PAGE:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        offset = self._weights.seek(-self._weights.tell() % _PAGE, 1)
        self._weights.write(np.ascontiguousarray(array).data)
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        for key, value in (("location", WEIGHTS), ("offset", offset), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return name

    def op(self, kind: str, *inputs: str | Array | list[int], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(np.asarray(value)) for value in inputs]
        output, domain = next(self._names), "com.microsoft" if kind in _FUSED else ""
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def either(self, condition: str, then: Callable[[], str], otherwise: Callable[[], str]) -> str:
        """The output of one of two functions' operators. The other's are not run."""
        branches = {}
        for name, build in (("then_branch", then), ("else_branch", otherwise)):
            first = len(self._nodes)
            output = helper.make_tensor_value_info(build(), TensorProto.FLOAT, None)
            branches[name] = helper.make_graph(self._nodes[first:], name, [], [output])
            del self._nodes[first:]
        return self.op("If", condition, **branches)

    def lookup(self, table: Array, ids: str) -> str:
        """Rows of a large table."""
        if not self._quantised:
            return self.op("Gather", table, ids)
        scales = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-12) / 127
        rows = self.op("Gather", np.rint(table / scales).astype(np.int8), ids)
        return self.op("Mul", self.op("Cast", rows, to=TensorProto.FLOAT), self.op("Gather", scales, ids))

    def products(self, value: str, *matrices: Array, least: float | None = None) -> list[str]:
        """`value @ matrix` for each matrix. `least` bounds the value from below, and spares a pass over it.

        In int8 each token has its own scale. ONNX Runtime's dynamic quantisation has one for the whole
        batch, so there one outlying token blurs all others, and a text's result depends on its neighbours.
        """
        op = self.op
        if not self._quantised:
            return [op("MatMul", value, matrix) for matrix in matrices]
        below = op("Neg", op("ReduceMin", value, [-1])) if least is None else np.array(-least, np.float32)
        peak = op("Max", op("ReduceMax", value, [-1]), below, np.array(1e-12, np.float32))
        steps, zero = op("Div", peak, np.array(127, np.float32)), np.array(128, np.uint8)
        zeros = op("Expand", zero, op("Shape", steps))
        tokens = op("QuantizeLinear", value, steps, zeros, axis=-1, block_size=len(matrices[0]))
        return [
            op("MatMulIntegerToFloat", tokens, weights, steps, scales, zero)
            for weights, scales in map(quantise_columns, matrices)
        ]

    def save(self, path: Path, inputs: Sequence[str], output: str) -> None:
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "length"]) for name in inputs],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())
