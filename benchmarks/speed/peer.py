"""The peer: LlamaIndex with a metadata filter, and Presidio on the question and each retrieved node.

It runs in an environment of its own: `python peer.py FOLDER < questions.json`, and prints JSON.
"""

import json
import resource
import statistics
import sys
import time

from llama_index.core import SimpleDirectoryReader, VectorStoreIndex
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from presidio_analyzer import AnalyzerEngine
from presidio_anonymizer import AnonymizerEngine


def main() -> None:
    questions = json.load(sys.stdin)
    embedder = HuggingFaceEmbedding("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    analyzer, anonymizer = AnalyzerEngine(), AnonymizerEngine()

    def redact(text: str) -> str:
        return anonymizer.anonymize(text, analyzer.analyze(text, language="en")).text

    redact("Ask Maria Lopez.")
    started = time.perf_counter()
    reader = SimpleDirectoryReader(
        sys.argv[1], recursive=True, file_metadata=lambda _: {"sensitivity": "internal"}
    )
    nodes = SentenceSplitter(chunk_size=256, chunk_overlap=0).get_nodes_from_documents(reader.load_data())
    index = VectorStoreIndex(nodes, embed_model=embedder)
    for node in nodes:
        analyzer.analyze(node.get_content(), language="en")
    ingestion = time.perf_counter() - started

    filters = MetadataFilters(filters=[MetadataFilter(key="sensitivity", value="internal")])
    retriever, seconds = index.as_retriever(similarity_top_k=5, filters=filters), []
    for question in questions:
        started = time.perf_counter()
        for text in (question, *(hit.get_content() for hit in retriever.retrieve(question))):
            redact(text)
        seconds.append(time.perf_counter() - started)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps({"ingestion": ingestion, "search": statistics.median(seconds), "memory": memory}))


if __name__ == "__main__":
    main()
