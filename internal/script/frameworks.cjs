// Knows the objects of installed packages by their classes, and turns them into data. The worker loads this at
// the first result that is more than plain data.
"use strict";

/**
 * @typedef {{key: string, type: string, known: boolean}} InstalledObject
 * @typedef {{value: unknown, streamed?: boolean, objects?: InstalledObject[]}} Outcome
 * @typedef {{soFar?: () => Outcome | undefined}} Progress
 * @typedef {(result: any, progress: Progress) => Promise<Outcome>} Reader
 */

/** Gavel reads the replies, messages and chunks of these as they write themselves. */
const clients = ["openai", "@anthropic-ai/sdk", "@google/genai", "@langchain/core", "ollama"];

/** @type {Map<unknown, string>} */
const files = new Map();

/**
 * Returns the address of the file that defines a class. Only the debugger knows it.
 * @param {unknown} type
 */
function fileOf(type) {
  const known = files.get(type);
  if (known !== undefined) return known;
  const session = new (require("node:inspector").Session)();
  /** @type {(method: string, params?: object) => any} */
  const ask = (method, params) => {
    let reply;
    session.post(method, params, (_, result) => (reply = result)); // within one thread, it answers at once
    return reply;
  };
  const scripts = new Map();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params.url));
  ask("Debugger.enable");
  Reflect.set(globalThis, "__gavelClass", type);
  const { objectId } = ask("Runtime.evaluate", { expression: "__gavelClass" }).result;
  Reflect.deleteProperty(globalThis, "__gavelClass");
  /** @type {{name: string, value: any}[]} */
  const properties = ask("Runtime.getProperties", { objectId })?.internalProperties ?? [];
  session.disconnect();
  const location = properties.find(({ name }) => name === "[[FunctionLocation]]");
  const file = scripts.get(location?.value.value.scriptId) ?? "";
  files.set(type, file);
  return file;
}

/** @type {(file: string) => string | undefined} */
const packageOf = (file) =>
  /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file.replaceAll("\\", "/").replaceAll("%40", "@"))?.[1];

/**
 * Tells Gavel of an object of an installed package, which must never be graded as if it were all answer.
 * @type {(value: object, key: string, appFile: string) => InstalledObject[]}
 */
function describeObject(value, key, appFile) {
  const type = value.constructor;
  if (typeof type !== "function" || Reflect.get(globalThis, type.name) === type) return [];
  const name = packageOf(fileOf(type));
  if (!name || name === packageOf(appFile)) return [];
  return [{ key, type: `${type.name} of ${name}`, known: clients.includes(name) }];
}

/**
 * Returns an object as JSON would write it or, if it cannot, those of its fields that it can.
 * @param {any} value
 */
function fieldsOf(value) {
  /** @param {unknown} member */
  const isData = (member) => {
    try {
      JSON.stringify(member);
      return true;
    } catch {
      return false;
    }
  };
  return isData(value) ? value : Object.fromEntries(Object.entries(value).filter(([, member]) => isData(member)));
}

// The Vercel AI SDK. The fields of its results are getters, or promises while they stream.

/** @type {Reader} */
async function vercelText(run) {
  const messages = (await run.responseMessages) ?? (await run.response).messages;
  const output = await Promise.resolve()
    .then(() => run.output)
    .catch(() => undefined); // it throws unless the model's last step was an answer
  const usage = await (run.totalUsage ?? run.usage);
  return { value: { messages, output, usage, finishReason: await run.finishReason } };
}

/** @type {Reader} */
async function vercelTextStream(run, progress) {
  /** @type {unknown[]} */
  const parts = [];
  progress.soFar = () => ({ value: parts, streamed: true });
  for await (const part of run.fullStream) {
    if (part.type === "error") throw part.error;
    parts.push(part);
  }
  return vercelText(run, progress);
}

/** @type {Reader} */
async function vercelObject(run) {
  for await (const part of run.fullStream ?? []) {
    if (part.type === "error") throw part.error;
  }
  const [output, usage, finishReason] = await Promise.all([run.object, run.usage, run.finishReason]);
  return { value: { messages: [], object: output, usage, finishReason } };
}

// The OpenAI Agents SDK

const agentsSteps = /^(message_output|tool_call|tool_call_output|handoff_call|handoff_output)_item$/;

/** @type {(items: any[], context: any) => {messages: unknown[], usage: unknown, lacks_calls: boolean}} */
function agentsItems(items, context) {
  const steps = items.filter(({ type }) => agentsSteps.test(type));
  const messages = steps.map(({ type, rawItem, agent, sourceAgent }) => {
    const asked = { toolName: rawItem.name, callId: rawItem.callId };
    const denied = type === "tool_call_output_item" && rawItem.name && context.isToolApproved(asked) === false;
    return { ...rawItem, agent: (agent ?? sourceAgent).name, ...(denied && { outcome: "denied" }) };
  });
  // A tool that is made of an agent is the only kind that emits events.
  const runsAgent = (/** @type {any} */ { rawItem, agent }) =>
    agent?.tools.some((/** @type {any} */ tool) => tool.name === rawItem.name && "on" in tool);
  return { messages, usage: context.usage, lacks_calls: steps.some(runsAgent) };
}

/** @type {Reader} */
async function agentsRun(run, progress) {
  progress.soFar = () => ({ value: agentsItems(run.newItems, run.runContext) });
  if (run[Symbol.asyncIterator] && !run.toStream().locked) {
    for await (const event of run) void event;
  }
  await run.completed;
  const paused = run.interruptions.map((/** @type {any} */ waiting) => ({
    id: waiting.rawItem.callId ?? waiting.rawItem.id,
    name: waiting.name,
    arguments: waiting.arguments,
  }));
  const output = paused.length > 0 ? undefined : run.finalOutput;
  return { value: { ...agentsItems(run.newItems, run.runContext), output, paused_on: paused } };
}

/**
 * Returns the steps of the run that an error has ended, if it carries them.
 * @type {(error: any) => Outcome | undefined}
 */
function readError(error) {
  const state = error?.state;
  return state?._generatedItems && { value: agentsItems(state._generatedItems, state._context) };
}

/**
 * Returns the reader for a result of a known framework. A bundler may rename classes, so each is known by the
 * members that only it has.
 * @type {(result: object) => Reader | undefined}
 */
function readerOf(result) {
  const has = (/** @type {string[]} */ ...names) => names.every((name) => name in result);
  if (has("steps", "finishReason", "response")) return has("fullStream") ? vercelTextStream : vercelText;
  if (has("object", "finishReason", "usage", "warnings")) return vercelObject;
  if (has("newItems", "finalOutput", "interruptions")) return agentsRun;
  return undefined;
}

module.exports = { describeObject, fieldsOf, readError, readerOf };
