// Serves JavaScript and TypeScript functions to Gavel. worker.go describes the protocol, and adds the call of main.
"use strict";

/**
 * @typedef {{file: string, function: string, spread: number}} Entry
 * @typedef {{port: number, token: string, offered: string[], empty: Values, join: number, entries: Entry[], frameworks: string, tracing: Tracing}} Settings
 * @typedef {{source?: string, endpoint: string, token: string}} Tracing
 * @typedef {import("./frameworks.cjs").Outcome} Outcome
 * @typedef {import("./frameworks.cjs").Progress} Progress
 * @typedef {Record<string, unknown>} Values
 * @typedef {(...args: unknown[]) => unknown} Callable
 * @typedef {{asks: string[], fill: (values: Values) => unknown}} Parameter
 */

/* exported main */
/** @param {Settings} settings */
function main(settings) {
  // All is in here, because this script's top level is the global scope of the user's modules.
  const { isUtf8 } = require("node:buffer");
  const { createRequire } = require("node:module");
  const { connect } = require("node:net");
  const { pathToFileURL } = require("node:url");
  const { inspect } = require("node:util");

  /** A mistake whose message says it all, with no stack. */
  class Refusal extends Error {}

  let compiling = false;

  /**
   * Has the project's own tsx compile TypeScript, unless a loader is set already. Without it, Node may do so itself.
   * @param {string} file
   */
  async function compileTypeScript(file) {
    if (compiling || process.execArgv.some((flag) => /^(--import|--require|--loader|-r)\b/.test(flag))) return;
    const project = createRequire(file);
    try {
      project.resolve("tsx/package.json");
    } catch {
      if (Reflect.get(process.features, "typescript")) return;
      throw new Refusal(`Node ${process.version} cannot run TypeScript; add it with: npm install --save-dev tsx`);
    }
    await import(pathToFileURL(project.resolve("tsx")).href); // as `node --import tsx` does
    compiling = true;
  }

  /** @type {(entry: Entry) => Promise<{self: unknown, callable: Callable}>} */
  async function load(entry) {
    if (/\.[cm]?tsx?$/.test(entry.file)) await compileTypeScript(entry.file);
    const module = await import(pathToFileURL(entry.file).href);
    const path = entry.function.split(".");
    let self;
    let found = path[0] in module ? module : module.default; // CommonJS exports may be only there
    for (const part of path) {
      [self, found] = [found, found?.[part]];
    }
    if (typeof found !== "function") {
      const all = { ...module.default, ...module };
      const names = Object.keys(all).filter((name) => typeof all[name] === "function");
      throw new Refusal(`it exports no function ${entry.function}; its functions are: ${names.join(", ") || "none"}`);
    }
    return { self, callable: found };
  }

  /**
   * Returns the text of each parameter, without strings and comments.
   * @param {Callable} callable
   */
  function parametersOf(callable) {
    const source = Function.prototype.toString
      .call(callable)
      .replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|\/\*[^]*?\*\/|\/\/.*/g, " ");
    if (/\{\s*\[native code\]\s*\}$/.test(source)) return ["...bound"];
    const bare = /^(?:async\s+)?([\w$]+)\s*=>/.exec(source);
    if (bare) return [bare[1]];
    const texts = [""];
    let depth = 0;
    for (const c of source.slice(source.indexOf("(") + 1)) {
      if ("([{".includes(c)) depth++;
      if (")]}".includes(c) && depth-- === 0) break;
      if (c === "," && depth === 0) texts.push("");
      else texts[texts.length - 1] += c;
    }
    return texts.map((text) => text.trim()).filter(Boolean);
  }

  /** Each offered name under its JavaScript spellings. `case` is a reserved word. */
  const spellings = new Map(
    settings.offered.flatMap((name) =>
      [name, name === "case" ? "testCase" : name.replace(/_(.)/g, (_, c) => c.toUpperCase())].map((s) => [s, name]),
    ),
  );

  /** @type {(name: string) => unknown} what a parameter with no default gets in place of null */
  const empty = (name) => structuredClone(settings.empty[name]);

  /** @type {(name: string, optional: boolean) => Parameter} */
  const single = (name, optional) => ({ asks: [name], fill: (values) => values[name] ?? (optional ? undefined : (empty(name) ?? null)) });

  /** @type {(keys: string[], required?: string[]) => Parameter} */
  const object = (keys, required = []) => ({
    asks: keys.map((key) => spellings.get(key) ?? key),
    fill: (values) => Object.fromEntries(keys.map((key) => {
      const name = spellings.get(key) ?? key;
      return [key, values[name] ?? (required.includes(key) ? empty(name) : undefined)];
    })),
  });

  /**
   * Fills the offered keys of a destructured parameter. Any other would be undefined, unless it has a default.
   * @param {string} text
   */
  function destructured(text) {
    const members = text.slice(1).replace(/\{[^{}]*\}|\[[^\][]*\]/g, "").split("}")[0].split(",");
    /** @type {string[]} */
    const required = [];
    const keys = members.flatMap((member) => {
      const key = /[\w$]+/.exec(member)?.[0];
      if (key && !member.includes("=")) required.push(key);
      if (key && spellings.has(key)) return key;
      if (!key || member.includes("=")) return [];
      throw new Refusal(`its parameter ${key} cannot be filled; give it a default, or use these names: ${settings.offered.join(", ")}`);
    });
    return object(keys, required);
  }

  /** @type {(texts: string[]) => Parameter[]} */
  function bind(texts) {
    const everything = object([...spellings.keys()]);
    const first = single(settings.offered[0], false);
    return texts.flatMap((text, i) => {
      const words = text.match(/[\w$]+/g) ?? [""];
      const name = spellings.get(words[0]);
      if (text.startsWith("...")) return i === 0 ? [first, everything] : [];
      if (text.startsWith("{")) return text.includes("...") ? everything : destructured(text);
      if (name) return single(name, text.includes("="));
      if (i === 0) return first;
      return ["options", "opts", "args", "ctx"].includes(text) ? everything : { asks: [], fill: () => undefined };
    });
  }

  /** @type {typeof import("./frameworks.cjs") | undefined} */
  let loadedFrameworks;

  /** Loads frameworks.cjs, which most functions never need. */
  function frameworks() {
    if (loadedFrameworks) return loadedFrameworks;
    const module = { exports: /** @type {typeof import("./frameworks.cjs")} */ ({}) };
    new Function("module", "require", settings.frameworks)(module, require);
    return (loadedFrameworks = module.exports);
  }

  /** Loads tracing.cjs, if the target has traces. */
  function startTracing() {
    if (!settings.tracing.source) return undefined;
    const module = { exports: /** @type {typeof import("./tracing.cjs")} */ ({}) };
    new Function("module", settings.tracing.source)(module);
    try {
      return module.exports.startTracing(createRequire(settings.entries[0].file), settings.tracing);
    } catch (error) {
      if (Reflect.get(Object(error), "code") !== "MODULE_NOT_FOUND") throw error;
      const packages = ["api", "sdk-trace-node", "exporter-trace-otlp-http"].map((name) => `@opentelemetry/${name}`);
      throw new Refusal(`traces needs OpenTelemetry; add it with: npm install --save-dev ${packages.join(" ")}`);
    }
  }

  /** @type {(value: unknown) => boolean} */
  const isInstance = (value) =>
    value instanceof Object && ![Object.prototype, Array.prototype].includes(Object.getPrototypeOf(value));

  /**
   * Reads a result to its end. While it does, progress.soFar gives what would remain if it broke off.
   * @type {(result: any, progress: Progress) => Promise<Outcome>}
   */
  async function finish(result, progress) {
    if (result instanceof Error) throw result;
    if (result instanceof Uint8Array) return { value: new TextDecoder("utf-8", { fatal: true }).decode(result) };
    const isGenerator = /Generator$/.test(result?.[Symbol.toStringTag] ?? "");
    const reader = isInstance(result) && !isGenerator && frameworks().readerOf(result);
    if (reader) return reader(result, progress);
    if (!result?.[Symbol.asyncIterator] && !isGenerator) return outcomeOf(result);
    /** @type {unknown[]} */
    const pieces = [];
    progress.soFar = () => (pieces.length > 0 ? outcomeOfStream(pieces) : undefined);
    const decoder = new TextDecoder("utf-8", { fatal: true });
    for await (const piece of result) {
      if (piece instanceof Uint8Array) pieces.push(decoder.decode(piece, { stream: true }));
      else if (piece !== null && piece !== undefined) pieces.push(piece);
    }
    decoder.decode(); // throws if the stream stops within a character
    return outcomeOfStream(pieces);
  }

  /** @type {(pieces: unknown[]) => Outcome} */
  function outcomeOfStream(pieces) {
    if (!settings.join) return { value: pieces };
    if (pieces.every((piece) => typeof piece === "string")) return { value: pieces.join("") };
    return { ...outcomeOf(pieces), streamed: true };
  }

  /** @type {(value: any) => Outcome} */
  function outcomeOf(value) {
    if (!(value instanceof Object)) return { value };
    /** @type {[string, any][]} */
    const members = Object.entries(value).map(([key, member]) =>
      Array.isArray(member) ? [`${key}.0`, member[0]] : [key, member],
    );
    members.unshift(["", value]);
    const objects = members.flatMap(([key, member]) =>
      isInstance(member) ? frameworks().describeObject(member, key, settings.entries[0].file) : [],
    );
    if (objects.length === 0) return { value };
    return { value: isInstance(value) ? frameworks().fieldsOf(value) : value, objects };
  }

  /**
   * Calls a function, and sends what came of it.
   * @param {() => any} call
   */
  async function answer(call) {
    /** @type {Progress} */
    const progress = {};
    // Gavel interrupts a call that has timed out.
    const interrupted = () => {
      sendFailure(new Refusal("was interrupted"), progress);
      socket.end();
    };
    try {
      const result = await call();
      if (result?.[Symbol.asyncIterator] || (isInstance(result) && "fullStream" in result)) process.once("SIGINT", interrupted);
      const outcome = await finish(result, progress);
      if (Object.keys(outcome).length === 1) send("=", outcome.value);
      else send("*", outcome);
    } catch (error) {
      sendFailure(error, progress);
    }
    process.off("SIGINT", interrupted);
  }

  /**
   * Sends a failure, with what a stream or an agent had given by then.
   * @type {(error: unknown, progress: Progress) => void}
   */
  function sendFailure(error, progress) {
    try {
      const soFar = progress.soFar?.() ?? frameworks().readError(error);
      if (soFar) return send("*", { ...soFar, error: describe(error) });
    } catch {
      // The app's error matters more than one in reading its steps.
    }
    send("!", describe(error));
  }

  /**
   * Bytes within a reply that are no text, such as a signature or an image, become base64.
   * @param {Uint8Array} bytes
   */
  const textOf = (bytes) => Buffer.from(bytes).toString(isUtf8(bytes) ? "utf8" : "base64");

  /** @type {(this: any, key: string, value: unknown) => unknown} */
  function plainData(key, value) {
    if (this[key] instanceof Uint8Array) return textOf(this[key]); // value has been through a Buffer's toJSON
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Error) return value.message;
    if (value instanceof Set) return [...value];
    return typeof value === "bigint" ? String(value) : value;
  }

  /**
   * Leaves out an error's other properties, where HTTP clients keep their headers.
   * @type {(error: Error, depth?: number) => string}
   */
  function stackOf(error, depth = 0) {
    const cause = error.cause instanceof Error && depth < 5 ? `\nCaused by ${stackOf(error.cause, depth + 1)}` : "";
    return (error.stack ?? String(error)) + cause;
  }

  /** @param {unknown} error */
  function describe(error) {
    if (error instanceof Refusal) return error.message;
    const lines = (error instanceof Error ? stackOf(error) : inspect(error)).split("\n");
    const text = lines.filter((line) => !/^\s+at .*(\[stdin\]|node:internal)/.test(line)).join("\n");
    // A SyntaxError of an ES module names no place, but Node's own check does.
    const check = error instanceof SyntaxError && !serving ? `\nFind it with: node --check ${settings.entries[0].file}` : "";
    return `threw ${text}${check}`;
  }

  const socket = connect({ port: settings.port, host: "127.0.0.1", noDelay: true });
  /** @type {(mark: string, value: unknown) => void} */
  const send = (mark, value) => void socket.write(`${mark}${JSON.stringify(value, plainData) ?? "null"}\n`);
  let serving = false;

  /** @type {(entry: Entry) => Promise<{asks: string[] | null, call: (values: Values) => unknown}>} */
  async function prepare(entry) {
    const { self, callable } = await load(entry);
    if (entry.spread) return { asks: null, call: (values) => callable.call(self, values) };
    const parameters = bind(parametersOf(callable));
    return { asks: parameters.flatMap((p) => p.asks), call: (values) => callable.apply(self, parameters.map((p) => p.fill(values))) };
  }

  async function serve() {
    const inherited = { ...process.env };
    const functions = await Promise.all(settings.entries.map(prepare)).finally(() => {
      const added = Object.entries(process.env).filter(([name, value]) => inherited[name] !== value);
      send("=", { env: added.map((pair) => pair.join("=")) });
    });
    const within = startTracing();
    send("=", { asks: functions.map((f) => f.asks) });
    serving = true;

    let line = "";
    socket.on("data", async (chunk) => {
      line += chunk;
      if (!String(chunk).endsWith("\n")) return; // one request is in flight at a time
      const called = functions[parseInt(line)];
      const { $traceparent: traceparent, ...values } = JSON.parse(line.slice(line.indexOf(" ")));
      line = "";
      const respond = () => answer(() => called.call(values));
      if (!within || !traceparent) return respond();
      await within(traceparent, respond);
      send("=", null);
    });
  }

  process.argv.splice(1, Infinity, process.execPath); // so that no module takes itself for the main one
  socket.setEncoding("utf8").on("close", () => process.exit()).resume();
  // Loading the app can block for longer than Gavel waits for the token, so that must have left first.
  socket.write(settings.token, () => void serve().catch((error) => send("!", describe(error))));
}
