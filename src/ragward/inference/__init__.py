"""Local models: embedder, entailment, reranker, intent and PII detection."""
