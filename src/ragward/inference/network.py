"""A prepared model, open in ONNX Runtime."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from ragward.common.cache import file_stamps
from ragward.common.digest import digest
from ragward.common.errors import ConfigurationError, failing_as
from ragward.inference.card import CARD, GRAPH, TOKENIZER, Card
from ragward.inference.probe import Probe, probed_graph
from ragward.inference.scheduler import Floats, Scheduler
from ragward.inference.settings import CPU_PROVIDER
from ragward.inference.tokens import Row, Tokens

_SLOW_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]  # on a CPU, their parts are faster
_LONG_ROW = 384  # tokens. Attention's memory grows with their square, and is given back after a longer row

# An arena spares a quarter of a model's time in page faults. One for all models keeps only the greatest peak.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    None,
)


class Network:
    def __init__(
        self, name: str, folder: Path, provider: str, scheduler: Scheduler, probe: Probe | None = None
    ) -> None:
        if provider not in (available := onnxruntime.get_available_providers()):
            raise ConfigurationError(
                f"models.provider: {provider} is not installed. Install the ONNX Runtime package that has it "
                f"(such as onnxruntime-gpu), or use one of: {', '.join(available)}."
            )
        self.name = name
        self._folder, self._provider, self._scheduler = folder, provider, scheduler
        with failing_as(f"The model {name}", f"Delete {folder} and run `ragward models pull`."):
            self.card = Card.model_validate_json((folder / CARD).read_bytes())
            self.fingerprint = digest(name, file_stamps(folder))
            self.tokens = Tokens(folder / TOKENIZER, self.card.window, ids_only=self.card.task == "sequence")
            self._open(probe)

    def probed(self, probe: Probe) -> "Network":
        other = copy.copy(self)
        with failing_as(f"The model {self.name}", f"Delete {self._folder} and run `ragward models pull`."):
            other._open(probe)
        return other

    @property
    def kept_labels(self) -> Sequence[str]:
        """What the last columns of a probe's output stand for."""
        return self.card.labels if self._probe and self._probe.keeps_output else ()

    def _open(self, probe: Probe | None) -> None:
        self._probe = probe
        self._session = onnxruntime.InferenceSession(
            probed_graph(self._folder, probe) if probe else str(self._folder / GRAPH),
            _options(self._folder),
            [self._provider],
            disabled_optimizers=_SLOW_FUSIONS if self._provider == CPU_PROVIDER else [],
        )
        self._inputs = [value.name for value in self._session.get_inputs()]

    def run(self, rows: Sequence[Row]) -> list[Floats]:
        """For each row, by the card's task: a pooled vector, its logits, or logits for each token."""
        with failing_as(f"The model {self.name}"):
            return self._scheduler.run(self._compute, rows)

    def run_unpooled(self, rows: Sequence[Row]) -> list[Floats]:
        """For each row, a vector for each token; or just one, if the graph does its own pooling."""
        with failing_as(f"The model {self.name}"):
            return list(map(np.atleast_2d, self._scheduler.run(self._outputs, rows)))

    def _compute(self, rows: Sequence[Row]) -> list[Floats]:
        return [self.pool(output) if output.ndim == 2 else output for output in self._outputs(rows)]

    def _outputs(self, rows: Sequence[Row]) -> list[Floats]:
        ids = np.full((len(rows), max(len(row.ids) for row in rows)), self.card.pad_id, np.int64)
        mask, types = np.zeros_like(ids), np.zeros_like(ids)
        for number, row in enumerate(rows):
            ids[number, : len(row.ids)] = row.ids
            mask[number, : len(row.ids)] = 1
            types[number, row.second_from : len(row.ids)] = 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        options = onnxruntime.RunOptions()
        if ids.shape[1] > _LONG_ROW:
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        # A copy, since the output lies in the arena, which would grow by all that callers hold at one time.
        output = self._session.run(None, {name: given[name] for name in self._inputs}, options)[0].copy()
        if not np.isfinite(output).all():  # NaN compares false, and so would slip past a threshold
            raise FloatingPointError
        if output.ndim == 2:
            return list(output)
        return [states[: len(row.ids)] for states, row in zip(output, rows, strict=True)]

    def pool(self, states: Floats) -> Floats:
        if self.card.task != "embedding" or self._probe:
            return states
        if self.card.pooling in ("cls", "lasttoken"):
            return np.array(states[0 if self.card.pooling == "cls" else -1])
        return np.array(states.max(axis=0) if self.card.pooling == "max" else states.mean(axis=0))


def _options(folder: Path) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
    options.intra_op_num_threads = 1  # the scheduler spreads work over the cores
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = False  # one is kept for each shape of input
    options.log_severity_level = 4  # errors are raised, and the log could quote token ids
    return options


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
