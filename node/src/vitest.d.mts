import "vitest";

import type { Case } from "./case.d.mts";
import type { Message } from "./index.d.mts";

/** A case for `toPassGavel`. Its `criteria` replace those of the bucket, and `[]` asks no judge. */
export interface GavelCase extends Case {
  question: string | Message[];
}

export interface GradeOptions {
  /** The suite whose checks and judge apply. By default, `gavel.yaml` in the folder where vitest starts. */
  suite?: string;
  /** Flags for `gavel grade`, such as `["--replay", "replies.jsonl"]`. */
  args?: string[];
}

/** Adds a test for each rule of a suite, which runs once. `args` are flags for `gavel run`. */
export function gavelSuite(suite?: string, options?: { args?: string[] }): Promise<void>;

declare module "vitest" {
  interface Matchers<T = any> {
    /** Grades the answer as a run would. It throws `Undecided` for an answer that neither passes nor fails. */
    toPassGavel(testCase: GavelCase, options?: GradeOptions): Promise<void>;
  }
}
