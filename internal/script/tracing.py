"""Sends a function's OpenTelemetry spans to Gavel. worker.py loads this for a target with traces."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from opentelemetry import context, trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import Span, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator


class Tracing:
    """Is made before the app is imported, and leaves the app's own exporters as they are."""

    def __init__(self, endpoint: str, token: str) -> None:
        exporter = OTLPSpanExporter(endpoint=endpoint, headers={"Authorization": f"Bearer {token}".strip()})
        self.processor = processor = BatchSpanProcessor(exporter, max_queue_size=32768)
        end = Span.end

        # An app may have several providers, not all of them global, and some drop a processor that is added.
        def end_and_export(span: Any, *args: Any, **kwargs: Any) -> None:
            end(span, *args, **kwargs)
            processor.on_end(span)

        Span.end = end_and_export

    def provide(self) -> None:
        """Gives an app that has set no provider one, for its instrumentation to make spans with."""
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            trace.set_tracer_provider(TracerProvider())

    @contextlib.contextmanager
    def within(self, traceparent: str) -> Iterator[None]:
        """Makes a call's spans part of its trial's trace, and sends them when it is over."""
        attached = context.attach(TraceContextTextMapPropagator().extract({"traceparent": traceparent}))
        try:
            yield
        finally:
            context.detach(attached)
            self.processor.force_flush()
