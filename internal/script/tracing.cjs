// Sends a function's OpenTelemetry spans to Gavel. worker.cjs loads this for a target with traces.
"use strict";

/**
 * Adds an exporter beside the app's own, once the app is loaded. It returns what makes a call part of a trial's
 * trace, and sends its spans when it is over.
 * @param {(name: string) => any} load finds a package of the app's project
 * @param {{endpoint: string, token: string}} settings
 * @returns {(traceparent: string, call: () => Promise<void>) => Promise<void>}
 */
function startTracing(load, { endpoint, token }) {
  const { ROOT_CONTEXT, context, trace } = load("@opentelemetry/api");
  const { BatchSpanProcessor, NodeTracerProvider } = load("@opentelemetry/sdk-trace-node");
  const { OTLPTraceExporter } = load("@opentelemetry/exporter-trace-otlp-http");
  const exporter = new OTLPTraceExporter({ url: endpoint, headers: { Authorization: `Bearer ${token}`.trim() } });
  const processor = new BatchSpanProcessor(exporter, { maxQueueSize: 32768 });

  const provider = trace.getTracerProvider().getDelegate();
  const tracer = provider.getTracer("gavel");
  // Since its version 2, the SDK has no public way to add a processor to a provider that exists.
  const processors = (tracer._spanProcessor ?? provider._activeSpanProcessor)?._spanProcessors;
  if (provider.addSpanProcessor) provider.addSpanProcessor(processor);
  else if (processors) processors.push(processor);
  else new NodeTracerProvider({ spanProcessors: [processor] }).register();

  return async (traceparent, call) => {
    const [, traceId, spanId] = traceparent.split("-");
    await context.with(trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: 1, isRemote: true }), call);
    await new Promise(setImmediate); // a stream's span may end just after its last piece
    // The processor does not wait for a batch that is already on its way. A failure shows as a missing trace.
    await Promise.allSettled([processor.forceFlush(), exporter.forceFlush()]);
  };
}

module.exports = { startTracing };
