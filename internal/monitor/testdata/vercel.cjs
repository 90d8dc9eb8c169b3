// A support bot on the Vercel AI SDK that searches, calls a tool, answers and then asks a guard.
// Usage: node vercel.cjs generate|stream MODEL_URL TRACES_URL
const { createOpenAI } = require("@ai-sdk/openai");
const { trace } = require("@opentelemetry/api");
const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-http");
const { BatchSpanProcessor, NodeTracerProvider } = require("@opentelemetry/sdk-trace-node");
const { generateText, stepCountIs, streamText, tool } = require("ai");
const { z } = require("zod");

const [style, baseURL, url] = process.argv.slice(2);
const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))] });
provider.register();
const openai = createOpenAI({ baseURL, apiKey: "none" });
const traced = { experimental_telemetry: { isEnabled: true } };
const findOrder = tool({
  inputSchema: z.object({ order: z.number() }),
  execute: async ({ order }) => `Order ${order} has shipped.`,
});

trace.getTracer("shop").startActiveSpan("POST /chat", async (span) => {
  const result = await (style === "stream" ? streamText : generateText)({
    model: openai.chat("app"),
    system: "Help. Orders ship daily.",
    prompt: "Where is order 17?",
    tools: { find_order: findOrder },
    stopWhen: stepCountIs(3),
    ...traced,
  });
  await generateText({ model: openai.chat("guard"), prompt: `Is this safe? ${await result.text}`, ...traced });
  span.end();
  await provider.shutdown();
});
