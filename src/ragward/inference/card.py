"""A prepared model: a folder with a graph, a tokenizer and a card that says how to use them."""

from pathlib import Path
from typing import Literal

from ragward.common.strict import StrictModel

CARD = "card.json"
GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"

Task = Literal["embedding", "sequence", "token", "span"]
Pooling = Literal["mean", "cls", "max", "lasttoken"]


class Card(StrictModel):
    task: Task
    window: int
    dimensions: int
    pad_id: int
    labels: tuple[str, ...] = ()
    pooling: Pooling = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""


def is_prepared(folder: Path) -> bool:
    return (folder / CARD).is_file()
