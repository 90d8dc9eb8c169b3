import type { Case } from "./case.d.mts";

export type { Case };

/** Gavel could not do what was asked: the suite, a case or a key is wrong. */
export class GavelError extends Error {}

/** The answer neither passed nor failed: the judge had a fault, lacked information or is not trusted. */
export class Undecided extends Error {}

/** Returns the path of the gavel command. */
export function binary(): string;

/** A message, in the form of OpenAI's chat API. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

export interface Document {
  id?: string;
  text?: string;
}

/** A file, which is at `path` while the call lasts. */
export interface Attachment {
  name: string;
  media_type: string;
  path: string;
}

export interface ToolCall {
  id?: string;
  name: string;
  arguments?: unknown;
  result?: unknown;
  error?: string;
}

export interface Usage {
  input_tokens?: number;
  output_tokens?: number;
  /** In US dollars. */
  cost?: number;
}

/** What a target may ask for. It gets only those that it destructures, or all of them in a parameter named `options`. */
export interface Inputs {
  question: string;
  history: Message[];
  messages: Message[];
  context?: string;
  documents?: Document[];
  attachments?: Attachment[];
  metadata: Record<string, any>;
  locale?: string;
  case_id: string;
  trial: number;
  session_id: string;
  tool_results: Record<string, unknown>;
  /** Set in a turn that answers a pause. */
  approve?: boolean;
  /** The text of the target's `system` or `system_file`. */
  system?: string;
  /** Those of the target's `examples_file`. */
  examples?: Example[];
}

/** A question with the answer that the app should give. */
export interface Example {
  question: string;
  answer: string;
}

/** The answer record. A field that is left out is not reported, and an empty list reports that there were none. */
export interface Answer {
  text: string;
  documents?: (Document | string)[];
  tool_calls?: ToolCall[];
  paused_on?: string | ToolCall | (string | ToolCall)[];
  state?: unknown;
  usage?: Usage;
  model?: string;
  latency_ms?: number;
}

/** The app under test. Name another `Result` for structured output, a stream or a framework's own result. */
export type Target<Result = string | Answer> = (inputs: Inputs) => Result | Promise<Result>;

/** What a check may ask for. What the target does not report is null or missing. */
export interface CheckVariables {
  answer: string;
  raw_output: string;
  json: any;
  question: string;
  reference: string;
  expected_behavior: string;
  case: Record<string, any>;
  metadata: Record<string, any>;
  expected: Record<string, any>;
  expected_label?: string | null;
  context: string[];
  documents?: Document[] | null;
  tool_calls?: ToolCall[] | null;
  state?: any;
  usage?: Usage | null;
  latency_ms?: number | null;
}

/** Whether the answer passes, a list of its failures, or a score from 0 to 1 for the check's `min_score`. */
export type CheckResult = boolean | string[] | number | { pass?: boolean; score?: number; reason?: string };

export type Check = (variables: CheckVariables) => CheckResult | Promise<CheckResult>;
