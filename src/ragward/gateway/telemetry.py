"""OpenTelemetry traces. Spans carry stage names, outcomes and the request's id, never content."""

from contextlib import ExitStack
from urllib.parse import urlsplit

from opentelemetry.trace import NoOpTracer, Tracer

from ragward.common.errors import ConfigurationError
from ragward.common.outbound import authorities_file
from ragward.identity.loopback import is_loopback


def open_tracer(endpoint: str | None, closing: ExitStack) -> Tracer:
    if endpoint is None:
        return NoOpTracer()
    try:
        import requests
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        raise ConfigurationError('Traces need their exporter: pip install ".[otel]"') from None
    # Not the global provider, so that no library's own spans, which can hold content, go out with ours.
    provider = TracerProvider(resource=Resource.create({"service.name": "ragward"}), shutdown_on_exit=False)
    session = requests.Session()
    session.trust_env = not is_loopback(urlsplit(endpoint).hostname)
    trusted = authorities_file("OTEL_EXPORTER_OTLP_CERTIFICATE", "OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE")
    exporter = OTLPSpanExporter(endpoint, certificate_file=trusted, timeout=5, session=session)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    closing.callback(provider.shutdown)
    return provider.get_tracer("ragward")
