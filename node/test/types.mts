// tsc reads this file, and nothing runs it.
import type { Check, Target } from "gavel-eval";
import "gavel-eval/vitest";
import { expect } from "vitest";

export const answer: Target = async ({ question, history }) => ({ text: question + history.length, tool_calls: [] });
export const short: Check = ({ answer }) => answer.length < 100;

// @ts-expect-error -- a record has text
export const wrong: Target = () => ({ txt: "Hello." });

await expect("Hello.").toPassGavel({ question: "Hi.", rubric: "Greets.", allow_empty: true });
// @ts-expect-error -- the field is criteria
await expect("Hello.").toPassGavel({ question: "Hi.", criterion: "polite" });
