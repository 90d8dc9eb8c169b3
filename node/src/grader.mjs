// Grades single answers through `gavel grade`.
import { createInterface } from "node:readline";

import { caseFields } from "./case.mjs";
import { GavelError, Undecided, start } from "./command.mjs";

/** @typedef {{outcome: string, explanation?: string, warnings: string[], problem?: string}} Reply */

/** Grades answers by one suite, in one process. Its replies come in the order of the rows. */
export class Grader {
  #process;
  /** @type {{resolve: (reply: Reply) => void, reject: (error: Error) => void}[]} */
  #waiting = [];
  /** @type {GavelError | undefined} */
  #failure;
  #warned = new Set();

  /**
   * @param {string} suite
   * @param {string[]} flags
   */
  constructor(suite, flags) {
    this.#process = start("grade", suite, [...flags, "--json"]);
    createInterface({ input: this.#process.child.stdout }).on("line", (line) => {
      const reply = JSON.parse(line);
      if (!reply.error) this.#waiting.shift()?.resolve(reply); // after an error it ends, and says why
    });
    this.#process.ended.then(({ failure }) => {
      this.#failure = new GavelError(failure);
      for (const { reject } of this.#waiting.splice(0)) reject(this.#failure);
    });
  }

  /**
   * Returns a pass or a fail. Anything else is thrown, so that no fault can pass for either.
   * @param {unknown} answer
   * @param {{question: unknown}} testCase
   */
  async grade(answer, { question, ...fields }) {
    const unknown = Object.keys(fields).filter((name) => !caseFields.includes(name));
    if (unknown.length > 0) throw new TypeError(`unknown field ${unknown.join(", ")}; use ${caseFields.join(", ")}`);
    const reply = await this.#ask(JSON.stringify({ ...fields, question, answer }));
    if (reply.problem) throw new GavelError(reply.problem.replace(/^standard input:\d+: /, ""));
    for (const warning of reply.warnings) {
      if (!this.#warned.has(warning)) console.warn(`gavel: ${warning}`);
      this.#warned.add(warning);
    }
    const explanation = reply.explanation ?? "";
    if (reply.outcome !== "pass" && reply.outcome !== "fail") throw new Undecided(explanation);
    return { passed: reply.outcome === "pass", explanation };
  }

  /**
   * @param {string} row
   * @returns {Promise<Reply>}
   */
  #ask(row) {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#waiting.push({ resolve, reject });
      this.#process.child.stdin.write(row + "\n");
    });
  }

  /** Ends the process. It throws what went wrong at the very end, such as a recording that could not be written. */
  async close() {
    const hadEnded = this.#failure !== undefined;
    this.#process.child.stdin.end();
    const { failure } = await this.#process.ended;
    if (!hadEnded && /^gavel: /m.test(failure)) throw new GavelError(failure);
  }
}
