// A suite as vitest's tests, and a matcher that grades one answer.
import { text } from "node:stream/consumers";
import { afterAll, describe, expect, test } from "vitest";

import { GavelError, Undecided, start } from "./command.mjs";
import { Grader } from "./grader.mjs";

const defaultSuite = "gavel.yaml";

/** @type {Record<number, string>} */
const decisions = { 0: "pass", 1: "fail", 3: "undecided" };

/**
 * Returns the JSON of `gavel run`.
 * @param {string} suite
 * @param {string[]} flags
 * @param {AbortSignal} [signal] lets gavel save its work, and stop
 */
async function run(suite, flags, signal) {
  const { child, ended } = start("run", suite, [...flags, "--format=tests"]);
  signal?.addEventListener("abort", () => child.kill());
  child.stdin.end();
  const printed = await text(child.stdout);
  const { code, failure } = await ended;
  const reply = printed.startsWith("{") ? JSON.parse(printed) : undefined;
  // The two differ after an interruption, or when a report could not be written.
  if (!reply || decisions[code ?? -1] !== (reply.decision ?? "pass")) throw new GavelError(failure);
  return reply;
}

/** @type {typeof import("./vitest.d.mts").gavelSuite} */
export async function gavelSuite(suite = defaultSuite, { args = [] } = {}) {
  /** @type {{rules: {name: string}[]}} */
  const { rules } = await run(suite, [...args, "--list"]);
  /** @type {Promise<{summary: string, tests: {name: string, result: string, message: string}[]}> | undefined} */
  let outcome;

  /** @param {AbortSignal} signal */
  async function runAndPrint(signal) {
    const reply = await run(suite, args, signal);
    console.log(reply.summary);
    return reply;
  }

  describe(suite, () => {
    for (const [position, { name }] of rules.entries()) {
      // The first test waits for the whole run, which has time limits of its own.
      test(name, { timeout: 0 }, async ({ signal, skip }) => {
        const { tests } = await (outcome ??= runAndPrint(signal));
        if (tests.length !== rules.length || tests[position].name !== name) {
          throw new GavelError("the suite has changed since it was collected");
        }
        const { result, message } = tests[position];
        if (result === "skipped" || result === "tolerated") skip(message.split("\n")[0]);
        if (result === "error") throw new Undecided(message);
        if (result !== "passed") expect.fail(message);
      });
    }
  });
}

/** @type {Map<string, Grader>} */
const graders = new Map();

afterAll(async () => {
  const open = [...graders.values()];
  graders.clear();
  await Promise.all(open.map((grader) => grader.close()));
});

expect.extend({
  /**
   * @param {unknown} answer
   * @param {import("./vitest.d.mts").GavelCase} testCase
   * @param {import("./vitest.d.mts").GradeOptions} [options]
   */
  async toPassGavel(answer, testCase, { suite = defaultSuite, args = [] } = {}) {
    if (answer instanceof Promise) throw new TypeError("the answer is a promise; await it first");
    const key = JSON.stringify([suite, args]);
    const grader = graders.get(key) ?? new Grader(suite, args);
    graders.set(key, grader);
    const { passed, explanation } = await grader.grade(answer, testCase);
    const { printReceived } = this.utils;
    const verdict = passed ? "The answer passes, and was expected not to." : explanation;
    return {
      pass: passed,
      message: () => `${verdict}\nquestion: ${printReceived(testCase.question)}\nanswer: ${printReceived(answer)}`,
    };
  },
});
