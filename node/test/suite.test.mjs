import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";

import { folder } from "./folder.mjs";

vi.setConfig({ testTimeout: 120_000 });

const dir = folder({
  "gavel.yaml": `target: {node: "app.mjs:answer"}
checks: [{contains: Fine}]
buckets: {main: {}, extra: {blocking: false}}
cases: [{id: a, bucket: main, question: One.}, {id: b, bucket: extra, question: Two.}]
`,
  "app.mjs": `import { appendFileSync } from "node:fs";
  export function answer({ question }) {
    appendFileSync("calls", "x");
    if (process.env.ANSWER === "down") throw new Error("down");
    return question === "One." ? process.env.ANSWER : "No.";
  }`,
  "gate.test.mjs": `import { gavelSuite } from ${JSON.stringify(import.meta.resolve("gavel-eval/vitest"))};
  await gavelSuite();`,
});
const modules = fileURLToPath(new URL("../node_modules", import.meta.url));
symlinkSync(modules, `${dir}/node_modules`);

// Runs vitest in that folder, and returns its exit code and its tests by name.
function vitest(answer) {
  const args = [`${modules}/vitest/vitest.mjs`, "run", "--reporter=json", "--outputFile=report.json"];
  const { status } = spawnSync(process.execPath, args, { cwd: dir, env: { ...process.env, ANSWER: answer } });
  const tests = JSON.parse(readFileSync(`${dir}/report.json`, "utf8")).testResults[0].assertionResults;
  return { status, ...Object.fromEntries(tests.map((one) => [one.title, one])) };
}

test("the tests pass when the gate does, and the suite runs once", () => {
  expect(vitest("Fine.")).toMatchObject({ status: 0, main: { status: "passed" }, extra: { status: "skipped" } });
  expect(readFileSync(`${dir}/calls`, "utf8")).toBe("xx");
});

test("a rule that fails or is undecided fails its test, and says why", () => {
  expect(vitest("Bad.")).toMatchObject({ status: 1, main: { failureMessages: [expect.stringContaining('Lacks "Fine"')] } });
  expect(vitest("down")).toMatchObject({ status: 1, main: { failureMessages: [expect.stringContaining("Undecided")] } });
});
