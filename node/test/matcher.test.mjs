import { GavelError, Undecided } from "gavel-eval";
import "gavel-eval/vitest";
import { expect, test, vi } from "vitest";

import { folder } from "./folder.mjs";

vi.setConfig({ testTimeout: 60_000 });

const dir = folder({
  "gavel.yaml": `judge: {node: "judge.mjs:judge"}\ncriteria: {polite: {pass: Greets., fail: Is rude.}}\n`,
  "judge.mjs": `export function judge(prompt) {
    if (prompt.includes("OUTAGE")) throw new Error("down");
    return JSON.stringify({ explanation: "So it reads.", verdict: prompt.includes("Go away") ? "fail" : "pass" });
  }`,
});
const options = { suite: `${dir}/gavel.yaml` };
const question = "Hello?";

test("an answer passes or fails, with the judge's explanation", async () => {
  await expect("Good day.").toPassGavel({ question }, options);
  await expect("Go away.").not.toPassGavel({ question }, options);
  await expect(expect("Go away.").toPassGavel({ question }, options)).rejects.toThrow(/polite: So it reads/);
});

test("a record's calls are graded", async () => {
  const answer = { text: "Done.", tool_calls: [{ name: "refund" }] };
  await expect(answer).not.toPassGavel({ question, criteria: [], expected: { must_not_call: ["refund"] } }, options);
});

test("an outage satisfies neither form", async () => {
  await expect(expect("OUTAGE").toPassGavel({ question }, options)).rejects.toThrow(Undecided);
  await expect(expect("OUTAGE").not.toPassGavel({ question }, options)).rejects.toThrow(Undecided);
});

test("answers that are graded at once each get their own verdict", async () => {
  const rude = (n) => expect(`Go away, ${n}.`).not.toPassGavel({ question }, options);
  const kind = (n) => expect(`Welcome, ${n}.`).toPassGavel({ question }, options);
  await Promise.all(Array.from({ length: 20 }, (_, n) => (n % 3 ? kind(n) : rude(n))));
});

test("a wrong case or suite is named", async () => {
  const grade = (testCase, own = options) => expect("Good day.").toPassGavel({ question, ...testCase }, own);
  await expect(grade({ criterion: "polite" })).rejects.toThrow(/unknown field criterion/);
  await expect(grade({ criteria: ["polit"] })).rejects.toThrow(/^unknown criterion "polit"/);
  await expect(grade({}, { suite: `${dir}/none.yaml` })).rejects.toThrow(GavelError);
  await grade({ rubric: "Greets.", allow_empty: true });
});
