"""A prepared model, open in ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from ragward.common.digest import digest
from ragward.common.errors import ConfigurationError, failing_as
from ragward.inference.cache import file_stamps
from ragward.inference.card import CARD, GRAPH, TOKENIZER, Card, Task
from ragward.inference.scheduler import Floats, Scheduler
from ragward.inference.settings import CPU_PROVIDER
from ragward.inference.tokens import Row, Tokens


class Network:
    def __init__(self, name: str, folder: Path, provider: str, scheduler: Scheduler) -> None:
        if provider not in (available := onnxruntime.get_available_providers()):
            raise ConfigurationError(
                f"models.provider: {provider} is not installed. Install the ONNX Runtime package that has it "
                f"(such as onnxruntime-gpu), or use one of: {', '.join(available)}."
            )
        self.name = name
        self._scheduler = scheduler
        with failing_as(f"The model {name}", f"Delete {folder} and run `ragward models pull`."):
            self.card = Card.model_validate_json((folder / CARD).read_bytes())
            self.fingerprint = digest(name, file_stamps(folder))
            self.tokens = Tokens(folder / TOKENIZER, self.card.window)
            self._session = onnxruntime.InferenceSession(
                str(folder / GRAPH),
                _options(self.card.task),
                [provider],
                # On a CPU this fused operator takes five times as long as its parts.
                disabled_optimizers=["SkipLayerNormFusion"] if provider == CPU_PROVIDER else [],
            )
        self._inputs = [value.name for value in self._session.get_inputs()]

    def run(self, rows: Sequence[Row]) -> list[Floats]:
        """For each row, by the card's task: a pooled vector, its logits, or logits for each token."""
        with failing_as(f"The model {self.name}"):
            return self._scheduler.run(self._compute, rows)

    def _compute(self, rows: Sequence[Row]) -> list[Floats]:
        ids = np.full((len(rows), max(len(row.ids) for row in rows)), self.card.pad_id, np.int64)
        mask, types = np.zeros_like(ids), np.zeros_like(ids)
        for number, row in enumerate(rows):
            ids[number, : len(row.ids)] = row.ids
            mask[number, : len(row.ids)] = 1
            types[number, row.second_from : len(row.ids)] = 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        if not np.isfinite(output).all():  # NaN compares false, and so would slip past a threshold
            raise FloatingPointError
        if output.ndim == 2:
            return list(output)
        return [self._reduce(states[: len(row.ids)]) for states, row in zip(output, rows, strict=True)]

    def _reduce(self, states: Floats) -> Floats:
        if self.card.task != "embedding":
            return states
        if self.card.pooling in ("cls", "lasttoken"):
            return np.array(states[0 if self.card.pooling == "cls" else -1])
        return np.array(states.max(axis=0) if self.card.pooling == "max" else states.mean(axis=0))


def _options(task: Task) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the scheduler spreads work over the cores
    # An arena spares page faults but keeps its peak for good, so only the models of ingestion get one.
    options.enable_cpu_mem_arena = task in ("embedding", "token")
    options.enable_mem_pattern = False  # one is kept for each shape of input
    options.log_severity_level = 4  # errors are raised, and the log could quote token ids
    return options


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
