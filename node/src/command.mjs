// Starts the gavel command.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Gavel could not do what was asked: the suite, a case or a key is wrong. */
export class GavelError extends Error {
  name = "GavelError";
}

/** The answer neither passed nor failed: the judge had a fault, lacked information or is not trusted. */
export class Undecided extends Error {
  name = "Undecided";
}

/** Returns the path of the gavel command. */
export function binary() {
  const platform = `${process.platform}-${process.arch}`;
  const name = process.platform === "win32" ? "gavel.exe" : "gavel";
  const path = process.env.GAVEL_BIN || fileURLToPath(new URL(`../dist/${platform}/${name}`, import.meta.url));
  if (!process.env.GAVEL_BIN && !existsSync(path)) {
    throw new GavelError(`this copy of gavel-eval has no command for ${platform}; pack it here, or name one in GAVEL_BIN`);
  }
  return path;
}

/**
 * Starts one of gavel's commands on a suite. `ended` gives its exit code, and a sentence for when it gave no result.
 * @param {string} verb
 * @param {string} suite
 * @param {string[]} flags
 */
export function start(verb, suite, flags) {
  const child = spawn(binary(), [verb, `--suite=${suite}`, ...flags], { env: { ...process.env, NO_COLOR: "1" } });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  child.stdin.on("error", () => {}); // it has ended, and standard error says why
  /** @type {Promise<{code: number | null, failure: string}>} */
  const ended = new Promise((resolve) => {
    child.on("error", (error) => resolve({ code: null, failure: `cannot start gavel: ${error.message}` }));
    child.on("close", (code) => {
      resolve({ code, failure: stderr.trim() || `gavel ended with exit code ${code}, and no result` });
    });
  });
  return { child, ended };
}
