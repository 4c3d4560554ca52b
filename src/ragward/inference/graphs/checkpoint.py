"""Reads a model in the Hugging Face layout, and writes it as a prepared model."""

import json
import re
import shutil
from pathlib import Path
from typing import Any, get_args

from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer
from tokenizers.processors import RobertaProcessing

from ragward.common.errors import ConfigurationError
from ragward.common.files import read_text
from ragward.inference.card import CARD, GRAPH, TOKENIZER, Card, Pooling, Task
from ragward.inference.graphs.architectures import Config, first_position, is_buildable
from ragward.inference.graphs.encoder import write_graph

_HEADS = {
    "sequence": "ForSequenceClassification",
    "token": "ForTokenClassification",
    "span": "ForQuestionAnswering",
}
_LONGEST_WINDOW = 512  # attention's memory grows with the square of this


def prepare(name: str, source: Path, task: Task, target: Path, *, quantised: bool) -> None:
    config = json.loads(read_text(source / "config.json"))
    if task in _HEADS and not any(kind.endswith(_HEADS[task]) for kind in config.get("architectures", [])):
        raise ConfigurationError(f"this setting needs an architecture whose name ends in {_HEADS[task]}")
    card = _card(name, source, config, task)
    _write_tokenizer(source, target / TOKENIZER)
    if is_buildable(config) and (source / "model.safetensors").is_file():
        write_graph(source / "model.safetensors", config, task, target, quantised=quantised)
    else:
        _copy_graph(source, target)
    (target / CARD).write_text(card.model_dump_json(indent=2), encoding="utf-8")


def _optional(path: Path) -> Any:
    return json.loads(read_text(path)) if path.is_file() else {}


def _card(name: str, source: Path, config: Config, task: Task) -> Card:
    positions = config.get("max_position_embeddings", _LONGEST_WINDOW) - first_position(config)
    trained = _optional(source / "sentence_bert_config.json").get("max_seq_length") or positions
    labels = config.get("id2label", {})
    query_prefix, passage_prefix = _prefixes(name, source)
    return Card(
        task=task,
        window=min(positions, trained, _LONGEST_WINDOW),
        dimensions=config.get("hidden_size") or config["dim"],
        pad_id=config.get("pad_token_id") or 0,
        labels=tuple(labels[key] for key in sorted(labels, key=int)),
        pooling=_pooling(source),
        query_prefix=query_prefix,
        passage_prefix=passage_prefix,
    )


def _pooling(source: Path) -> Pooling:
    for module in _optional(source / "modules.json"):
        if not module["type"].endswith(("Transformer", "Pooling", "Normalize")):
            raise ConfigurationError(f"its module {module['type']} is not supported")
    options = _optional(source / "1_Pooling" / "config.json")
    flags = [key.split("_")[2] for key, on in options.items() if key.startswith("pooling_mode_") and on]
    modes = flags or [options.get("pooling_mode", "mean")]
    supported: tuple[Pooling, ...] = get_args(Pooling)
    for pooling in supported:
        if modes == [pooling]:
            return pooling
    raise ConfigurationError(f"its pooling {modes} is not supported")


def _prefixes(name: str, source: Path) -> tuple[str, str]:
    prompts = _optional(source / "config_sentence_transformers.json").get("prompts") or {}
    if any(prompts.values()):
        return prompts.get("query", ""), prompts.get("passage") or prompts.get("document", "")
    # The E5 models state their prefixes in prose only.
    return ("query: ", "passage: ") if re.search(r"\be5-(small|base|large)", name) else ("", "")


def _write_tokenizer(source: Path, target: Path) -> None:
    if (source / TOKENIZER).is_file():
        tokenizer = Tokenizer.from_str(read_text(source / TOKENIZER))
    elif (source / "vocab.txt").is_file():
        options = _optional(source / "tokenizer_config.json")
        tokenizer = BertWordPieceTokenizer(
            str(source / "vocab.txt"),
            lowercase=options.get("do_lower_case", True),
            strip_accents=options.get("strip_accents"),
        )
    elif (source / "merges.txt").is_file():
        tokenizer = ByteLevelBPETokenizer(str(source / "vocab.json"), str(source / "merges.txt"))
        end, start = ((marker, tokenizer.token_to_id(marker)) for marker in ("</s>", "<s>"))
        tokenizer.post_processor = RobertaProcessing(end, start, add_prefix_space=False)
    else:
        raise ConfigurationError("it has no tokenizer.json, vocab.txt or merges.txt")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.save(str(target), pretty=False)


def _copy_graph(source: Path, target: Path) -> None:
    folder = next((place for place in (source, source / "onnx") if (place / GRAPH).is_file()), None)
    if folder is None:
        raise ConfigurationError(
            "it has no model.onnx, nor a model.safetensors of a BERT, DistilBERT, RoBERTa or DeBERTa-v2"
        )
    for path in folder.glob(f"{GRAPH}*"):  # with its external weights
        shutil.copyfile(path, target / path.name)
