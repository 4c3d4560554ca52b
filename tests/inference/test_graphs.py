import numpy as np
import pytest

from ragward.inference.graphs.architectures import is_buildable
from ragward.inference.graphs.builder import quantise_columns


@pytest.mark.parametrize("rows", [2, 63, 768])
def test_int8_weights_cannot_saturate_a_processor_without_vnni(rows):
    matrix = np.random.default_rng(rows).standard_t(3, (rows, 500)).astype(np.float32)
    matrix[:, 0], matrix[:, 1] = 0, 1
    weights, scales = quantise_columns(matrix)
    pairs = np.add.reduceat(np.abs(weights.astype(int)), np.arange(0, rows, 2))
    assert 255 * pairs.max() < 2**15
    assert (np.abs(weights * scales - matrix) <= scales * 0.501).all()


@pytest.mark.parametrize(
    "change",
    [
        {"model_type": "mpnet"},
        {"hidden_act": "relu"},
        {"position_embedding_type": "relative_key"},
        {"auto_map": {}},
        {"model_type": "deberta-v2"},
    ],
)
def test_a_variant_that_would_be_computed_wrongly_is_not_built(change):
    bert = {"model_type": "bert", "hidden_act": "gelu"}
    assert is_buildable(bert)
    assert not is_buildable(bert | change)
