// The agents of team.py, on the Vercel AI SDK.
// Usage: node team.cjs MODEL_URL TRACES_URL
const { createOpenAI } = require("@ai-sdk/openai");
const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-http");
const { BatchSpanProcessor, NodeTracerProvider } = require("@opentelemetry/sdk-trace-node");
const { generateText, stepCountIs, tool } = require("ai");
const { z } = require("zod");

const [baseURL, url] = process.argv.slice(2);
const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))] });
provider.register();
const openai = createOpenAI({ baseURL, apiKey: "none" });

async function ask(agent, prompt, tools) {
  const experimental_telemetry = { isEnabled: true, functionId: agent };
  const model = openai.chat(agent);
  return (await generateText({ model, prompt, tools, stopWhen: stepCountIs(3), experimental_telemetry })).text;
}

const order = z.object({ order: z.number() });
const count = tool({ inputSchema: z.object({ item: z.string() }), execute: async ({ item }) => `3 of ${item}` });
ask("support", "Refund order 17, or send a new mug.", {
  find_order: tool({ inputSchema: order, execute: async ({ order }) => `Order ${order} has shipped.` }),
  refund: tool({ inputSchema: order, execute: () => Promise.reject(new Error("The bank refused.")) }),
  ask_stock: tool({ inputSchema: z.object({ input: z.string() }), execute: ({ input }) => ask("stock", input, { count }) }),
}).then(() => provider.shutdown());
