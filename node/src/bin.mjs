#!/usr/bin/env node
// Runs the gavel command with this process's arguments, streams and exit code.
import { spawn } from "node:child_process";
import { constants } from "node:os";

import { binary } from "./command.mjs";

/** @param {unknown} error */
function fail(error) {
  console.error(`gavel: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}

try {
  const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
  // A terminal sends Ctrl-C to both processes, and a second one would end gavel before it has saved its work.
  process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  process.on("SIGHUP", () => child.kill("SIGHUP"));
  child.on("error", fail);
  child.on("exit", (code, signal) => {
    process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 2);
  });
} catch (error) {
  fail(error);
}
