"""The encoders whose graphs Ragward builds. They differ mostly in what they call their weights."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

Config = Mapping[str, Any]


@dataclass(frozen=True)
class Architecture:
    layer: str = "encoder.layer"
    projections: tuple[str, ...] = ("attention.self.query", "attention.self.key", "attention.self.value")
    attention_output: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    expand: str = "intermediate.dense"
    contract: str = "output.dense"
    output_norm: str = "output.LayerNorm"
    pooler: str = "pooler.dense"
    pooler_activation: str = "Tanh"
    classifier: str = "classifier"


_BERT = Architecture()
_ROBERTA = replace(_BERT, pooler="classifier.dense", classifier="classifier.out_proj")
ARCHITECTURES = {
    "bert": _BERT,
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "deberta-v2": replace(
        _BERT, projections=tuple(f"{name}_proj" for name in _BERT.projections), pooler_activation="Gelu"
    ),
    "distilbert": Architecture(
        layer="transformer.layer",
        projections=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        attention_output="attention.out_lin",
        attention_norm="sa_layer_norm",
        expand="ffn.lin1",
        contract="ffn.lin2",
        output_norm="output_layer_norm",
        pooler="pre_classifier",
        pooler_activation="Relu",
    ),
}


def is_buildable(config: Config) -> bool:
    """False also for a variant of a known architecture that would be computed wrongly."""
    return (
        config.get("model_type") in ARCHITECTURES
        and "auto_map" not in config
        and config.get("hidden_act", config.get("activation")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and (config["model_type"] != "deberta-v2" or _is_plain_deberta(config))
    )


def _is_plain_deberta(config: Config) -> bool:
    kinds = config.get("pos_att_type") or []
    return bool(
        config.get("relative_attention")
        and config.get("share_att_key")
        and config.get("position_buckets", 0) > 0
        and config.get("norm_rel_ebd") == "layer_norm"
        and config.get("pooler_hidden_act", "gelu") == "gelu"
        and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
        and not config.get("conv_kernel_size")
        and set(kinds.split("|") if isinstance(kinds, str) else kinds) == {"c2p", "p2c"}
    )


def first_position(config: Config) -> int:
    """RoBERTa and its kin count positions from after the padding token's id."""
    counts_on = config.get("model_type") in {"roberta", "xlm-roberta", "camembert", "mpnet"}
    return int(config.get("pad_token_id", 1)) + 1 if counts_on else 0
