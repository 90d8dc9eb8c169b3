// The agents of team.py, on the Vercel AI SDK or as a loop around OpenAI's client.
// Usage: node team.cjs MODEL_URL TRACES_URL
const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-http");
const { BatchSpanProcessor, NodeTracerProvider } = require("@opentelemetry/sdk-trace-node");

const question = "Refund order 17, or send a new mug.";

/** ask runs an agent with a prompt and its tools, and gives its answer. */
function runTeam(ask) {
  return ask("support", question, {
    find_order: async ({ order }) => `Order ${order} has shipped.`,
    refund: () => Promise.reject(new Error("The bank refused.")),
    ask_stock: ({ input }) => ask("stock", input, { count: async ({ item }) => `3 of ${item}` }),
  });
}

async function askVercel(agent, prompt, functions) {
  const { createOpenAI } = require("@ai-sdk/openai");
  const { generateText, stepCountIs, tool } = require("ai");
  const { z } = require("zod");
  const inputSchema = z.looseObject({});
  const tools = Object.fromEntries(Object.entries(functions).map(([name, execute]) => [name, tool({ inputSchema, execute })]));
  const experimental_telemetry = { isEnabled: true, functionId: agent };
  const model = createOpenAI().chat(agent);
  return (await generateText({ model, prompt, tools, stopWhen: stepCountIs(3), experimental_telemetry })).text;
}

async function askOpenAI(model, prompt, functions) {
  const { OpenAI } = require("openai");
  const messages = [{ role: "user", content: prompt }];
  const tools = Object.keys(functions).map((name) => ({ type: "function", function: { name } }));
  for (;;) {
    const { message } = (await new OpenAI().chat.completions.create({ model, messages, tools })).choices[0];
    if (!message.tool_calls) return message.content;
    messages.push(message);
    for (const { id, function: call } of message.tool_calls) {
      const content = await functions[call.name](JSON.parse(call.arguments)).catch((error) => error.message);
      messages.push({ role: "tool", tool_call_id: id, content });
    }
  }
}

/** Returns the function that runs the team. */
function instrument(app) {
  if (app === "vercel") return () => runTeam(askVercel);
  const name = { openinference: "@arizeai/openinference-instrumentation-openai", openllmetry: "@traceloop/instrumentation-openai" }[app];
  const { OpenAIInstrumentation } = require(name);
  new OpenAIInstrumentation().manuallyInstrument(require("openai").OpenAI);
  return () => runTeam(askOpenAI);
}

function exportTo(url) {
  const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))] });
  provider.register();
  return provider;
}

module.exports = { exportTo, instrument };

if (require.main === module) {
  const [modelURL, url] = process.argv.slice(2);
  Object.assign(process.env, { OPENAI_BASE_URL: modelURL, OPENAI_API_KEY: "none" });
  const provider = exportTo(url);
  instrument("vercel")().then(() => provider.shutdown());
}
