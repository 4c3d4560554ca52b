"""Local models: embedder, entailment, reranker, intent and PII detection."""

import os

# ONNX Runtime reports usage to Microsoft from the moment it is imported, and only this stops all of it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
